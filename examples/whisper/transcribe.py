#!/usr/bin/env python3
"""Transcribes a clip with Whisper twice: from doppio's features, and from the model's own.

    pip install torch transformers
    examples/whisper/transcribe.py jfk.wav

The clip is a 16-bit mono WAV file at 16 kHz, such as samples/jfk.wav of whisper.cpp. The exit
status is 1 if the transcripts differ.
"""

import argparse
import subprocess
import sys
import tempfile
import wave
from pathlib import Path

import numpy as np
import torch
from transformers import WhisperForConditionalGeneration, WhisperProcessor


def read_samples(path: Path) -> np.ndarray:
    with wave.open(str(path)) as clip:
        if (clip.getnchannels(), clip.getsampwidth(), clip.getframerate()) != (1, 2, 16000):
            sys.exit(f"{path}: the model's own extractor needs 16-bit mono audio at 16 kHz")
        return np.frombuffer(clip.readframes(clip.getnframes()), "<i2").astype("f4") / 32768


def doppio_features(program: str, path: Path, bands: int) -> np.ndarray:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "mel.npy")
        flags = [f"--n-mels={bands}", "--padding=chunk"]
        subprocess.run([program, "whisper-mel", *flags, path.resolve(), out], check=True)
        return np.load(out)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("clip", type=Path)
    parser.add_argument("--model", default="openai/whisper-tiny", help="a name, or a folder")
    parser.add_argument("--doppio", default="build/bin/doppio")
    args = parser.parse_args()

    processor = WhisperProcessor.from_pretrained(args.model)
    model = WhisperForConditionalGeneration.from_pretrained(args.model)
    own = processor(read_samples(args.clip), sampling_rate=16000).input_features[0]
    ours = doppio_features(args.doppio, args.clip, model.config.num_mel_bins)
    transcripts = []
    for name, features in (("own", own), ("doppio", ours)):
        tokens = model.generate(torch.from_numpy(features)[None])
        transcripts.append(processor.batch_decode(tokens, skip_special_tokens=True)[0])
        print(f"{name:>6}:{transcripts[-1]}")
    print(f"The features differ by at most {np.abs(own - ours).max():.1e}.")
    return 0 if transcripts[0] == transcripts[1] else 1


if __name__ == "__main__":
    sys.exit(main())
