#!/usr/bin/env python3
"""check_exports.py LIBRARY INCLUDE_DIR: fails unless the library and its headers agree.

Every class of the headers, and every function that they leave to the library, must have the export
macro. So must a class template's forward declaration: clang hides any specialisation that is named
before the macro is seen. The library may export nothing outside the namespace doppio.
"""

import json
import re
import subprocess
import sys
from pathlib import Path


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


def unmarked(node, is_template=False):
    """The classes and bodiless functions within a node of the syntax tree that lack the macro."""
    children = list(filter(None, node.get("inner", [])))
    kinds = {child["kind"] for child in children}
    if node["kind"] == "NamespaceDecl":
        for child in children:
            yield from unmarked(child)
    elif node["kind"] in ("ClassTemplateDecl", "FunctionTemplateDecl"):
        pattern = next(c for c in children if c["kind"] in ("CXXRecordDecl", "FunctionDecl"))
        yield from unmarked(pattern, is_template=True)
    elif "VisibilityAttr" in kinds:
        return
    elif node["kind"] == "CXXRecordDecl" and (is_template or node.get("completeDefinition")):
        yield node["name"]
    elif node["kind"] == "FunctionDecl" and "CompoundStmt" not in kinds:
        yield node["name"]


library, include = map(Path, sys.argv[1:])
# The engines are compiled into a user's own file, and linking the example shows their exports.
headers = [h for h in include.glob("doppio/*/*.h") if h.parent.name not in ("kernels", "fused")]
headers += include.glob("doppio/compat/alone/*.h")
source = "".join(f'#include "{path}"\n' for path in sorted(headers))
flags = ["-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=doppio"]
flags += [f"-I{folder}" for folder in include.glob("doppio/compat/*-paths")]
trees = output("clang++", "-std=c++17", "-xc++", "-", f"-I{include}", *flags, input=source)
faults = [
    f"{name} lacks DOPPIO_API"
    for tree in re.split(r"\n(?=\{)", trees)
    for name in unmarked(json.loads(tree))
]
symbols = output("nm", "-D", "--defined-only", "--format=just-symbols", library).split()
faults += [
    f"{symbol} is exported, but is not doppio's"
    for symbol in symbols
    if not re.match(r"DOPPIO_|_Z(T.)?NK?[OR]?6doppio", symbol)
]
sys.exit("\n".join(faults) if faults else len(symbols) < 2)
