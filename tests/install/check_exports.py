#!/usr/bin/env python3
"""check_exports.py LIBRARY INCLUDE_DIR: fails unless it exports just what the headers declare.

The build picks the names with a pattern. This asks a compiler instead.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def symbols(library):
    names = output("nm", "-D", "--defined-only", "--format=just-symbols", library).split()
    return {name.split("@")[0] for name in names if not name.startswith("DOPPIO_")}


def owner(symbol):
    """What a mangled name belongs to: the function or class that comes after the namespaces."""
    match = re.match(r"_Z(?:T.)?NK?6doppio(?:6(detail))?(?:2(cu))?(\d*)(.*)", symbol)
    name = match and (match[4][: int(match[3])] if match[3] else "operator")
    return match and tuple(filter(None, ["doppio", match[1], match[2], name]))


def declarations(node, scope=()):
    """The functions, variables and classes with bodies that a node of the syntax tree has."""
    name = re.sub(r"^operator\W+", "operator", node.get("name", ""))
    if node["kind"] in ("FunctionDecl", "VarDecl") or node.get("completeDefinition"):
        yield (*scope, name)
    elif node["kind"].endswith(("NamespaceDecl", "TemplateDecl")):
        inner = (*scope, name) if node["kind"] == "NamespaceDecl" else scope
        for child in filter(None, node.get("inner", [])):
            yield from declarations(child, inner)


def declared(include):
    source = "".join(f'#include "{path}"\n' for path in sorted(include.glob("doppio/*/*.h")))
    flags = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=doppio"]
    trees = output("clang++", "-std=c++17", "-xc++", "-", f"-I{include}", *flags, input=source)
    return {
        name for tree in re.split(r"\n(?=\{)", trees) for name in declarations(json.loads(tree))
    }


library, include = map(Path, sys.argv[1:])
(internal,) = library.parent.glob("libdoppio-internal-*.so")
public = declared(include)
wanted = {symbol for symbol in symbols(internal) if owner(symbol) in public}
for symbol in sorted(wanted ^ symbols(library)):
    fault = "is public, but hidden" if symbol in wanted else "is exported, but not public"
    print(output("c++filt", symbol).strip(), fault, file=sys.stderr)
sys.exit(not wanted or wanted != symbols(library))
