#!/usr/bin/env python3
"""Prints what ViSQOL gives white and pink noise against references that are scaled to each level."""

import argparse

import numpy as np
from numpy.typing import NDArray

import doppio

LEVELS = (-36, -50, -55, -60, -65, -70, -80)
MODES = {
    "audio": (False, True),
    "speech, lattice": (True, True),
    "speech, exponential": (True, False),
}


def at_level(signal: NDArray[np.floating], level: float) -> NDArray[np.floating]:
    scaled: NDArray[np.floating] = signal * (10 ** (level / 20) / signal.std())
    return scaled


def noises(length: int) -> list[NDArray[np.floating]]:
    white = np.random.default_rng(0).normal(size=length)
    spectrum = np.fft.rfft(white)
    pink = np.fft.irfft(spectrum / np.sqrt(np.arange(1, len(spectrum) + 1)), length)
    return [at_level(white, -26), at_level(pink, -26)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audio", nargs="+", required=True, help="references for audio mode")
    parser.add_argument("--speech", nargs="+", required=True, help="references for speech mode")
    arguments = parser.parse_args()
    print("| Reference, dBFS |", " | ".join(map(str, LEVELS)), "|")
    print("|---" * (len(LEVELS) + 1) + "|")
    for name, (speech, lattice) in MODES.items():
        rate, paths = (16000, arguments.speech) if speech else (48000, arguments.audio)
        clips = [doppio.read_audio(path, rate)[0] for path in paths]
        cells = []
        for level in LEVELS:
            scores = [
                result.moslqo
                for clip in clips
                for result in doppio.visqol(
                    at_level(clip, level),
                    noises(len(clip)),
                    rate,
                    use_speech_mode=speech,
                    use_lattice_model=lattice,
                    as_upstream=True,
                )
            ]
            cells.append(" to ".join(sorted({f"{min(scores):.1f}", f"{max(scores):.1f}"})))
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
