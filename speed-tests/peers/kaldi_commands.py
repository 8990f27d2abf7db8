#!/usr/bin/env python3
"""Runs doppio's programs in pipes with Kaldi's, in both directions, and times both on one thread."""

import argparse
import itertools
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
import wave
from pathlib import Path

STAGES = [
    "extract-segments scp:wav.scp segments ark:-",
    "compute-mfcc-feats --dither=0 ark:- ark:-",
    "apply-cmvn --norm-vars=true cmvn.mat ark:- ark:-",
    "add-deltas ark:- ark,t:-",
    "splice-feats --left-context=1 --right-context=1 ark:- ark:-",
    "copy-matrix --scale=0.5 ark:- ark:-",
]
TIMED = [
    "compute-fbank-feats --num-mel-bins=80 scp:wav.scp ark:out.ark",
    "compute-fbank-feats --num-mel-bins=80 --dither=0 scp:wav.scp ark:out.ark",
    "compute-mfcc-feats --dither=0 scp:wav.scp ark:out.ark",
    "compute-mfcc-feats --dither=0 --sample-frequency=8000 --allow-downsample scp:wav.scp ark:out.ark",
    "extract-segments scp:wav.scp many ark:out.ark",
    "extract-segments scp:two.scp alternating ark:out.ark",
    "wav-to-duration scp:wav.scp ark:out.ark",
    "compute-cmvn-stats ark:feats.ark ark:out.ark",
    "apply-cmvn cmvn.mat ark:feats.ark ark:out.ark",
    "add-deltas ark:feats.ark ark:out.ark",
    "splice-feats ark:feats.ark ark:out.ark",
    "copy-feats ark:feats.ark ark:out.ark",
    "copy-feats --compress=true ark:feats.ark ark:out.ark",
    "copy-feats ark:compressed.ark ark:out.ark",
    "copy-feats ark:feats.ark ark,t:out.ark",
    "feat-to-dim ark:feats.ark -",
]


def run(pipeline: str) -> bytes:
    done = subprocess.run(["bash", "-o", "pipefail", "-c", pipeline], capture_output=True)
    if done.returncode != 0:
        sys.exit(f"{pipeline}\n{done.stderr.decode()}")
    return done.stdout


def make_inputs(kaldi: str) -> None:
    """Ten minutes of noise, and its MFCCs as 120 utterances."""
    with wave.open("a.wav", "wb") as out:
        out.setparams((1, 2, 16000, 0, "NONE", ""))
        out.writeframes(random.Random(1).randbytes(2 * 16000 * 600))
    Path("wav.scp").write_text("a a.wav\n")
    Path("segments").write_text("u a 0.5 1.5\nv a 599 -1\n")
    Path("many").write_text("".join(f"u{i} a {5 * i} {5 * i + 5}\n" for i in range(120)))
    Path("two.scp").write_text("0 a.wav\n1 ./a.wav\n")
    Path("alternating").write_text("".join(f"u{i} {i % 2} {i} {i + 5}\n" for i in range(20)))
    run(
        f"{kaldi}extract-segments scp:wav.scp many ark:- |"
        f"{kaldi}compute-mfcc-feats ark:- ark:feats.ark &&"
        f"{kaldi}compute-cmvn-stats ark:feats.ark cmvn.mat &&"
        f"{kaldi}copy-feats --compress=true ark:feats.ark ark:compressed.ark"
    )


def check_pipes(kaldi: str, doppio: str) -> None:
    def words(*owners: str) -> list[bytes]:
        stages = [owner + stage for owner, stage in zip(itertools.cycle(owners), STAGES)]
        return run(" | ".join([*stages, f"{kaldi}copy-feats ark:- ark,t:-"])).split()

    expected = words(kaldi)
    for owners in ((doppio, kaldi), (kaldi, doppio), (doppio,)):
        for found, wanted in zip(words(*owners), expected, strict=True):
            if found != wanted and not math.isclose(float(found), float(wanted), abs_tol=2e-3):
                sys.exit(f"a pipe of {owners} gives {found!r} for Kaldi's {wanted!r}")
    for writer, reader in ((doppio, kaldi), (kaldi, doppio)):
        run(
            f"{writer}copy-feats --compress=true ark:feats.ark ark,scp:x.ark,x.scp &&"
            f"cmp x.ark compressed.ark &&"
            f"{reader}copy-feats scp:x.scp ark:- | cmp - <({writer}copy-feats ark:x.ark ark:-)"
        )
    print("The pipes agree in both directions.\n")


def milliseconds(command: list[str]) -> float:
    times = []
    for _ in range(5):
        Path("out.ark").unlink(missing_ok=True)
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kaldi_bin", type=Path, help="the folder of Kaldi's programs")
    parser.add_argument("--doppio", type=Path, default=Path("build/bin/doppio"))
    args = parser.parse_args()
    os.environ.update(
        KALDI=str(args.kaldi_bin.resolve()),
        DOPPIO=str(args.doppio.resolve()),
        OPENBLAS_NUM_THREADS="1",
        OMP_NUM_THREADS="1",
    )
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        make_inputs('"$KALDI"/')
        check_pipes('"$KALDI"/', '"$DOPPIO" ')
        print("| Command | Kaldi, ms | doppio, ms | Ratio |\n|---|---|---|---|")
        for command in TIMED:
            name, *rest = command.split()
            theirs = milliseconds([f"{os.environ['KALDI']}/{name}", *rest])
            ours = milliseconds([os.environ["DOPPIO"], name, *rest])
            print(f"| `{command}` | {theirs:.0f} | {ours:.0f} | {theirs / ours:.1f} |")


if __name__ == "__main__":
    main()
