#!/usr/bin/env python3
"""compare_numbers.py KALDIS OURS: fails unless two outputs of numbers.cc agree, line by line."""

import math
import sys
from pathlib import Path


def agree(expected, actual, tolerance):
    size = max((abs(x) for x in expected if math.isfinite(x)), default=0)
    return len(expected) == len(actual) and all(
        x == y or abs(x - y) <= tolerance * size for x, y in zip(expected, actual, strict=True)
    )


kaldis, ours = (Path(name).read_text().splitlines() for name in sys.argv[1:])
faults = 0
for expected, actual in zip(kaldis, ours, strict=True):
    tolerance, *numbers = map(float, expected.split()[1:])
    if not agree(numbers, [float(word) for word in actual.split()[2:]], tolerance):
        print(f"Kaldi:  {expected[:200]}\ndoppio: {actual[:200]}", file=sys.stderr)
        faults += 1
print(f"{len(kaldis) - faults} of {len(kaldis)} results agree with Kaldi's.")
sys.exit(faults > 0 or not kaldis)
