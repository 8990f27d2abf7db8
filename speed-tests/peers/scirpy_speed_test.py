#!/usr/bin/env python3
"""Times scirpy's calculators beside the whole `doppio seqdist` command, and compares their results.

Both use every core. It needs `pip install scirpy`.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import scipy.sparse
from scirpy.ir_dist import metrics

CALCULATORS = {
    "hamming": metrics.HammingDistanceCalculator,
    "tcrdist": metrics.TCRdistDistanceCalculator,
    "levenshtein": metrics.LevenshteinDistanceCalculator,
}


def compare(doppio: Path, sequences: Path, metric: str, out: Path) -> None:
    strings = sequences.read_text().split()
    calculator = CALCULATORS[metric](n_jobs=-1)
    start = time.perf_counter()
    calculator.calc_dist_mat(strings[:10])
    compiled = time.perf_counter()
    expected = calculator.calc_dist_mat(strings)
    middle = time.perf_counter()
    command = [doppio, "seqdist", "--use-gpu=no", f"--metric={metric}", sequences, out]
    subprocess.run([str(word) for word in command], check=True, capture_output=True)
    ours, theirs = time.perf_counter() - middle, middle - compiled
    if (scipy.sparse.load_npz(out) != expected).nnz > 0:
        sys.exit(f"{metric}: the matrices differ")
    print(
        f"{metric}: the same {expected.nnz} entries; doppio {ours:.2f} s, scirpy {theirs:.1f} s "
        f"({compiled - start:.1f} s for ten strings): {theirs / ours:.0f} times",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequences", type=Path, help="as similarity-speed-test --list writes them")
    parser.add_argument("--doppio", type=Path, default=Path("build/bin/doppio"))
    parser.add_argument("--metrics", nargs="+", choices=CALCULATORS, default=list(CALCULATORS))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for metric in arguments.metrics:
            compare(arguments.doppio, arguments.sequences, metric, Path(folder) / "out.npz")


if __name__ == "__main__":
    main()
