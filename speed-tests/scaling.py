#!/usr/bin/env python3
"""Runs each command on the CPU, on a usual input and on ten times that, and prints time and memory.

The inputs are generated in a temporary folder, and take 6 GB. It needs NumPy and GNU time.
"""

import argparse
import shutil
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np

RATE = 16000
SCORE = "visqol --use-gpu=no --use_speech_mode --nouse_lattice_model"
TABLES = "--use-gpu=no --feats=ark:mfcc.ark --targets=ark:classes.ark"

# The usual input, and the commands that take it. Later ones read what earlier ones wrote.
COMMANDS = {
    "720 utterances of 5 s": [
        "extract-segments scp:wav.scp segments ark:wav.ark",
        "compute-fbank-feats ark:wav.ark ark:out",
        "compute-mfcc-feats ark:wav.ark ark,scp:mfcc.ark,mfcc.scp",
        "whisper-mel ark:wav.ark ark:out",
        "compute-cmvn-stats --spk2utt=ark:spk2utt scp:mfcc.scp ark:cmvn.ark",
        "apply-cmvn --utt2spk=ark:utt2spk ark:cmvn.ark ark:mfcc.ark ark:out",
        "add-deltas ark:mfcc.ark ark:out",
        "splice-feats ark:mfcc.ark ark:out",
        "copy-feats --compress ark:mfcc.ark ark:out",
        "copy-matrix ark:mfcc.ark ark,t:out",
        "copy-vector ark:vectors.ark ark:out",
        "copy-int-vector ark:classes.ark ark:out",
        "copy-post ark:posteriors.ark ark:out",
        "feat-to-len ark:mfcc.ark ark:out",
        f"train --epochs=1 --pnorm-input-dim=200 --pnorm-output-dim=40 {TABLES} exp",
        f"eval {TABLES} exp",
        "nnet-compute exp/final.raw ark:mfcc.ark ark:out",
        "train --use-gpu=no --epochs=1 --pnorm-input-dim=200 --pnorm-output-dim=40 . heard",
    ],
    "a recording of 6 minutes": [
        "compute-fbank-feats scp:one.scp ark:out",
        "whisper-mel 0.wav out.npy",
    ],
    "a net of 4 million weights": ["nnet-init config net", "raw-nnet-copy --binary=false net out"],
    "100 pairs of 8 s": [f"{SCORE} --batch_input_csv=pairs.csv"],
    "a pair of 1 minute": [f"{SCORE} --reference_file=clean.wav --degraded_file=noisy.wav"],
    "100,000 sequences": ["seqdist --use-gpu=no --clusters=out.tsv sequences out.npz"],
    "2,000 sentences": [
        "sentsim --use-gpu=no --vectors=words sentences out.npy",
        "sentsim --use-gpu=no --vectors=words --top-k=10 sentences out.npy",
    ],
}


def write_inputs(folder: Path, scale: int) -> None:
    rng = np.random.default_rng(0)

    def lines(name: str, rows: list[str]) -> None:
        (folder / name).write_text("".join(f"{row}\n" for row in rows))

    def noise(seconds: int) -> np.ndarray:
        return rng.integers(-8000, 8000, seconds * RATE, dtype=np.int16)

    def wav(name: str, samples: np.ndarray) -> None:
        with wave.open(str(folder / name), "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(samples.tobytes())

    wav("0.wav", noise(360 * scale))
    lines("one.scp", ["one 0.wav"])
    recordings = [f"r{i:03}" for i in range(10 * scale)]
    for name in recordings:
        wav(f"{name}.wav", noise(360))
    lines("wav.scp", [f"{name} {name}.wav" for name in recordings])
    parts = [(f"{name}-{i:02}", name, i) for name in recordings for i in range(72)]
    lines("segments", [f"{key} {name} {5 * i} {5 * i + 5}" for key, name, i in parts])
    lines("utt2spk", [f"{key} {name}" for key, name, _ in parts])
    lines("utt2label", [f"{key} {i % 10}" for key, _, i in parts])
    lines("spk2utt", [name + "".join(f" {name}-{i:02}" for i in range(72)) for name in recordings])
    lines("classes.ark", [key + f" {i % 10}" * 498 for key, _, i in parts])
    lines("posteriors.ark", [key + f" [ {i % 10} 1 ]" * 498 for key, _, i in parts])
    lines("vectors.ark", [f"{key} [{' 0.5' * 498} ]" for key, _, _ in parts])
    lines("config", ["AffineComponent input-dim=1000 output-dim=1000"] * 4 * scale)

    pairs = {f"{i}-": 8 for i in range(100 * scale)}
    for prefix, seconds in (pairs | {"": 60 * scale}).items():
        clean = noise(seconds)
        wav(f"{prefix}clean.wav", clean)
        wav(f"{prefix}noisy.wav", clean + noise(seconds) // 2)
    lines("pairs.csv", [f"{prefix}clean.wav,{prefix}noisy.wav" for prefix in pairs])

    middles = rng.choice(list("ACDEFGHIKLMNPQRSTVWY"), (100_000 * scale, 8))
    lines("sequences", ["CASS" + "".join(middle) + "F" for middle in middles])
    vectors = rng.normal(size=(10_000, 100)).round(4)
    lines("words", [f"w{i} " + " ".join(map(str, row)) for i, row in enumerate(vectors)])
    words = rng.integers(0, len(vectors), (2000 * scale, 12))
    lines("sentences", [" ".join(f"w{i}" for i in row) for row in words])


def measure(doppio: Path, scale: int) -> dict[str, tuple[float, float]]:
    """Seconds and MiB for each command."""
    results = {}
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder), scale)
        for command in (command for group in COMMANDS.values() for command in group):
            words = ["time", "--format=%e %M", str(doppio), *command.split()]
            done = subprocess.run(words, cwd=folder, capture_output=True, text=True)
            if done.returncode != 0:
                sys.exit(done.stderr)
            seconds, kibibytes = done.stderr.split()[-2:]
            results[command] = float(seconds), int(kibibytes) / 1024
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[1] / "build" / "bin")
    doppio = parser.parse_args().bin.resolve() / "doppio"
    if shutil.which("time") is None:
        sys.exit("scaling.py: error: GNU time is missing; Debian's package is `time`")
    usual, tenfold = measure(doppio, 1), measure(doppio, 10)
    print("| Usual input | Command | Seconds | at 10 times | Peak MiB | at 10 times |")
    print("|---" * 6 + "|")
    for name, group in COMMANDS.items():
        for command in group:
            (time, size), (time10, size10) = usual[command], tenfold[command]
            cells = f"{time:.2f} | {time10:.2f} | {size:.0f} | {size10:.0f}"
            print(f"| {name} | `{command}` | {cells} |")


if __name__ == "__main__":
    main()
