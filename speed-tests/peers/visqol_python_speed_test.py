#!/usr/bin/env python3
"""Times doppio.visqol beside the package visqol-python, from files, and compares their scores.

    pip install 'visqol-python[accel,fftw]'
    speed-tests/peers/visqol_python_speed_test.py pairs.csv

Each first scores a pair untimed, in which numba compiles. Speech uses the exponential mapper.
"""

import argparse
import csv
import time
from collections.abc import Callable

import numpy as np
from visqol import VisqolApi

import doppio


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pairs", help="a CSV file with a header, and two paths in each row")
    parser.add_argument("--rows", type=int, default=20)
    parser.add_argument("--speech", action="store_true")
    args = parser.parse_args()
    with open(args.pairs, newline="") as file:
        pairs = list(csv.reader(file))[1 : args.rows + 1]
    peer = VisqolApi()
    peer.create(mode="speech" if args.speech else "audio", use_lattice_model=False)

    def ours(rows: list[list[str]]) -> list[float]:
        references, degraded = zip(*rows, strict=True)
        results = doppio.visqol(
            references, degraded, use_speech_mode=args.speech, use_lattice_model=False
        )
        return [result.moslqo for result in results]

    ways: dict[str, Callable[[list[list[str]]], list[float]]] = {
        "doppio, as a batch": ours,
        "doppio, one by one": lambda rows: [ours([row])[0] for row in rows],
        "visqol-python": lambda rows: [peer.measure(*row).moslqo for row in rows],
    }
    scores = []
    for name, score in ways.items():
        score(pairs[:1])
        start = time.perf_counter()
        scores.append(score(pairs))
        print(f"{name}: {1e3 * (time.perf_counter() - start) / len(pairs):.1f} ms a pair")
    print(f"The scores differ by at most {np.ptp(scores, axis=0).max():.1e}.")


if __name__ == "__main__":
    main()
