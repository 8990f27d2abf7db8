#!/usr/bin/env python3
"""Times calls through Python beside the same calls in C++, alternately.

With a GPU it needs PyTorch, and uses CuPy too if that is there. ViSQOL needs its models.
"""

import argparse
import importlib.util
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import doppio

Case = tuple[str, str, Callable[[], object]]  # Its name in C++, the library, and the call.
RANDOM = np.random.default_rng(0)


def median_seconds(call: Callable[[], object], wait: Callable[[], None]) -> float:
    """As MedianSeconds of measure.h."""

    def batch(calls: int) -> float:
        wait()
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        return (time.perf_counter() - start) / calls

    batch(1)
    calls = int(min(max(0.005 / batch(1), 1), 200))
    return statistics.median(batch(calls) for _ in range(5))


def array_cases(library: str, move: Callable[[Any], Any]) -> Iterator[Case]:
    def noise(*shape: int, dtype: Any = np.float32) -> Any:
        return move(RANDOM.standard_normal(shape, dtype))

    suffix = "" if library == "NumPy" else ", GPU"
    for rows in (1, 512):
        call = partial(doppio.group_pnorm, noise(rows, 3000), 10)
        yield f"group_pnorm {rows} x 3000{suffix}", library, call
    samples = noise(480000)
    yield f"whisper_mel 30 s{suffix}", library, partial(doppio.whisper_mel, samples)
    yield f"fbank 30 s{suffix}", library, partial(doppio.fbank, samples, num_mel_bins=80)
    if doppio.use_gpu() != bool(suffix):
        return
    call = partial(doppio.OnlinePreconditioner().precondition, noise(512, 1000))
    yield "precondition 512 x 1000", library, call
    words = np.arange(120000).reshape(-1, 12) * 7919 % 10000
    sentences = doppio.Sentences(words, np.ones(10000))
    call = partial(doppio.sentence_similarity, sentences, wordsim=noise(10000, 10000, dtype="f8"))
    yield "sentence_similarity 10,000", library, call


def file_cases(folder: Path, pair: Any) -> Iterator[Case]:
    for count in (100000, 1000000) if doppio.use_gpu() else (100000,):
        strings = (folder / str(count)).read_text().split()
        yield f"seqdist {count}", "list", partial(doppio.seqdist, strings)
    yield "visqol 1", "NumPy", partial(doppio.visqol, *pair, 48000)
    yield "visqol 32", "NumPy", partial(doppio.visqol, [pair[0]] * 32, [pair[1]] * 32, 48000)
    yield (
        "read_table 1,000",
        "NumPy",
        lambda: sum(1 for _ in doppio.read_table(folder / "feats.ark")),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--baseline", type=Path, default="build/bin/python-baseline")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    movers: dict[str, Callable[[Any], Any]] = {"NumPy": np.asarray}
    wait: Callable[[], None] = lambda: None  # noqa: E731
    if doppio.use_gpu():
        import torch

        wait = torch.cuda.synchronize
        movers["PyTorch"] = partial(torch.tensor, device="cuda")
        if importlib.util.find_spec("cupy"):
            movers["CuPy"] = importlib.import_module("cupy").asarray

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pair = np.cumsum(RANDOM.normal(size=(2, 480000)) / 20, axis=0)
        doppio.write_table(folder / "pair.ark", {"a": pair})
        frames = np.zeros((1000, 80), np.float32)
        doppio.write_table(folder / "feats.ark", ((str(i), frames) for i in range(1000)))
        pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen([args.baseline.resolve()], cwd=folder, **pipes) as baseline:
            assert baseline.stdout is not None
            baseline.stdout.readline()
            cases = [case for each in movers.items() for case in array_cases(*each)]
            print(f"{'Microseconds':38}{'C++':>12}{'Python':>12}{'More':>10}")
            for call_name, library, call in [*cases, *file_cases(folder, pair)]:
                rounds = []
                for _ in range(args.rounds):
                    time.sleep(0.05)  # Until the other side's threads stop spinning.
                    print(call_name, file=baseline.stdin, flush=True)
                    theirs = float(baseline.stdout.readline())
                    time.sleep(0.05)
                    rounds.append((theirs, median_seconds(call, wait)))
                cpp, python = np.median(rounds, axis=0) * 1e6
                verdict = "" if python - cpp <= max(cpp / 10, 20) else "  over 10% and 20 us"
                figures = f"{cpp:12.1f}{python:12.1f}{python - cpp:10.1f}"
                print(f"{call_name:29}{library:9}{figures}{verdict}", flush=True)


if __name__ == "__main__":
    main()
