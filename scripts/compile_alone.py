"""compile_alone.py COMPILE_COMMANDS: the part of check-alone that compiles each file."""

import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

COMMANDS = {
    Path(entry["file"]): shlex.split(entry["command"].partition(" -o ")[0])
    for entry in json.loads(Path(sys.argv[1]).read_text())
    if entry["file"].endswith(".cc")
    and Path(entry["file"]).is_relative_to(Path.cwd())
    and " -x cu " not in entry["command"]
}
KALDI_PATHS = sorted(Path("include/doppio/compat").glob("*-paths"))


def command_for(header: Path) -> list[str]:
    """An installed header needs only C++17. Any other gets the flags of the nearest source."""
    if header.is_relative_to(Path.cwd() / "include"):
        return ["c++", "-std=c++17", "-Iinclude", *(f"-I{folder}" for folder in KALDI_PATHS)]
    return COMMANDS[max(COMMANDS, key=lambda source: len(os.path.commonpath([source, header])))]


def compiles(file: Path) -> bool:
    command = COMMANDS.get(file) or command_for(file)
    return subprocess.run([*command, "-fsyntax-only", "-w", "-xc++", file]).returncode == 0


def main() -> None:
    # Kaldi's paths do nothing but include headers that are checked.
    patterns = ["*.h", ":!scripts", *(f":!{folder}" for folder in KALDI_PATHS)]
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard", *patterns])
    files = [*COMMANDS, *(Path.cwd() / os.fsdecode(name) for name in listed.splitlines())]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        passed = sum(pool.map(compiles, files))
    print(f"{passed} of {len(files)} files compile alone.")
    sys.exit(passed < len(files))


if __name__ == "__main__":
    main()
