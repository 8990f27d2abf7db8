#!/usr/bin/env python3
"""Times SymScan beside `doppio seqdist` on one thread, and compares their Levenshtein results.

Each is a whole process that reads the list. doppio also writes its matrix; SymScan writes its pairs
only in a first run, which is not timed. It needs `pip install symscan scipy`.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

SYMSCAN = """
import sys, numpy, symscan
pairs = symscan.get_neighbors_within(open(sys.argv[1]).read().split(), int(sys.argv[2]))
if len(sys.argv) > 3:
    numpy.savez(sys.argv[3], *pairs)
"""

COMPARE = """
import sys, numpy, scipy.sparse
ours = scipy.sparse.load_npz(sys.argv[1])
rows, columns, distances = numpy.load(sys.argv[2]).values()
upper = scipy.sparse.csr_matrix((distances + 1, (rows, columns)), ours.shape)
sys.exit("the results differ" if (upper + upper.T + scipy.sparse.eye(ours.shape[0]) != ours).nnz else 0)
"""


def run(*command: object) -> tuple[float, float]:
    """The CPU seconds and peak megabytes of a child. It starts from this small process's peak."""
    one_thread = os.environ | {"RAYON_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    child = subprocess.Popen(
        [str(word) for word in command], env=one_thread, stderr=subprocess.PIPE
    )
    assert child.stderr is not None
    messages = child.stderr.read().decode()
    _, status, usage = os.wait4(child.pid, 0)
    if status != 0:
        sys.exit(messages)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path, help="as similarity-speed-test --list writes them")
    parser.add_argument("--doppio", type=Path, default=Path("build/bin/doppio"))
    parser.add_argument("--cutoffs", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--runs", type=int, default=5, help="the times are medians of so many")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        matrix, pairs = Path(folder) / "matrix.npz", Path(folder) / "pairs.npz"
        for cutoff in arguments.cutoffs:
            flags = ["--use-gpu=no", "--threads=1", "--metric=levenshtein", f"--cutoff={cutoff}"]
            commands = {
                "doppio": [arguments.doppio, "seqdist", *flags, arguments.sequences, matrix],
                "SymScan": [sys.executable, "-c", SYMSCAN, arguments.sequences, cutoff],
            }
            run(*commands["doppio"])
            run(*commands["SymScan"], pairs)
            run(sys.executable, "-c", COMPARE, matrix, pairs)
            turns = [[run(*each) for each in commands.values()] for _ in range(arguments.runs)]
            for name, runs in zip(commands, zip(*turns, strict=True), strict=True):
                seconds, megabytes = map(statistics.median, zip(*runs, strict=True))
                print(f"cutoff {cutoff}, {name}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
