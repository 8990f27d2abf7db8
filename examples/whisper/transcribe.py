#!/usr/bin/env python3
"""Transcribes the first 30 s of an audio file with Whisper, from doppio's features.

pip install . torch transformers
examples/whisper/transcribe.py speech.mp3
"""

import argparse

import torch
from transformers import WhisperForConditionalGeneration, WhisperTokenizer

import doppio

parser = argparse.ArgumentParser(
    description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
)
parser.add_argument("clip")
parser.add_argument("--model", default="openai/whisper-tiny", help="a name, or a folder")
args = parser.parse_args()

model = WhisperForConditionalGeneration.from_pretrained(args.model)
samples, _ = doppio.read_audio(args.clip, 16000)
batch = torch.from_numpy(samples)[None].to(model.device)
tokens = model.generate(doppio.whisper_mel(batch, model.config.num_mel_bins, padding="chunk"))
print(WhisperTokenizer.from_pretrained(args.model).decode(tokens[0], skip_special_tokens=True))
