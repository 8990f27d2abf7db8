import json
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import doppio

EXTRACTORS = [doppio.whisper_mel, doppio.fbank, doppio.mfcc]


def test_whisper_equals_the_references(kind, data):
    manifest = json.loads((data / "mel/manifest.json").read_text())
    for case in manifest["cases"]:
        expected = np.load(data / "mel" / case["expected"])
        expected = expected if isinstance(expected, np.ndarray) else expected["mel"]
        samples = kind(np.load(data / "mel" / case["inputs"]["audio"]))
        mel = kind.back(doppio.whisper_mel(samples, **case["options"]))
        assert (mel.dtype, mel.shape) == (np.float32, expected.shape)
        assert_allclose(mel, expected, rtol=0, atol=manifest["tolerance"]["max_abs"])


@pytest.mark.parametrize("name", ["fbank", "mfcc"])
def test_a_file_gives_what_the_command_does(name, data):
    path = data / "kaldi-io/mono.wav"
    samples, rate = doppio.read_audio(path)
    flags = f"--dither=0 --sample-frequency={rate} --snip-edges=false --use-gpu=no"
    command = f"echo a {path} | doppio compute-{name}-feats {flags} scp:- ark:- |"
    expected = dict(doppio.read_table("ark:" + command, allow_pipes=True))["a"]
    features = getattr(doppio, name)(samples, scale="unit", sample_frequency=rate, snip_edges=False)
    assert_array_equal(features, expected)


@pytest.mark.parametrize("extract", EXTRACTORS)
def test_batches_and_layouts_change_nothing(extract, kind, rng):
    rows = rng.integers(-9999, 9999, (35, 1601)).astype(np.int16)
    each = [kind.back(extract(kind(row))) for row in rows]
    assert_array_equal(kind.back(extract(kind(rows))), each)
    assert_array_equal(kind.back(extract(kind(rows.T.copy()).T)), each)
    assert_array_equal(kind.back(extract(kind(rows.repeat(2, 1))[3, ::2])), each[3])
    first, second = extract([kind(rows[0]), kind(rows[1, :900])])
    assert_array_equal(kind.back(first), each[0])
    assert_array_equal(kind.back(second), kind.back(extract(kind(rows[1, :900]))))
    assert extract([]) == []
    assert kind.back(extract(kind(rows[:0]))).shape == (0, *each[0].shape)


def test_other_forms_of_the_same_samples(rng):
    samples = rng.integers(-2000, 2000, 1000).astype(np.float32)
    expected = doppio.fbank(samples)
    unaligned = np.frombuffer(b" " + samples.tobytes(), np.float32, offset=1)
    forms = [samples.astype(dtype) for dtype in ("f2", "f8", ">f4", "i2", "i8")]
    for form in [*forms, unaligned, samples.tolist(), samples[::-1].copy()[::-1]]:
        assert_array_equal(doppio.fbank(form), expected)
    assert_array_equal(doppio.fbank(samples / 32768, scale="unit"), expected)
    assert_array_equal(doppio.fbank(samples.astype("i2"), scale="unit"), expected)


@pytest.mark.parametrize("extract", EXTRACTORS)
def test_samples_may_not_contradict_an_assumed_scale(extract, kind, rng):
    whole = rng.integers(-9999, 9999, 1600).astype("f4")
    scales = {"int16": kind(whole), "unit": kind(whole / 32768)}
    assumed, other = ("unit", "int16") if extract is doppio.whisper_mel else ("int16", "unit")
    expected = kind.back(extract(scales[assumed]))
    assert_array_equal(kind.back(extract(scales[other], scale=other)), expected)
    assert not np.allclose(kind.back(extract(scales[other], scale=assumed)), expected)
    if kind.name in ("numpy", "torch-cpu"):
        for samples in (scales[other], [scales[assumed], scales[other]]):
            with pytest.raises(ValueError, match="full scale"):
                extract(samples)


def test_near_silence_in_16_bits_is_no_contradiction(rng):
    samples = rng.integers(-1, 2, 1600).astype("f4")
    assert_array_equal(doppio.fbank(samples), doppio.fbank(samples, scale="int16"))


def test_short_signals_have_no_frames(kind):
    assert kind.back(doppio.fbank(kind(np.zeros(399, "f4")))).shape == (0, 23)
    assert kind.back(doppio.mfcc(kind(np.zeros((2, 0), "f4")))).shape == (2, 0, 13)


def test_the_seed_decides_the_dither():
    batch = doppio.fbank(np.zeros((2, 800)), dither=1, seed=4)
    assert_array_equal(batch[1], doppio.fbank(np.zeros(800), dither=1, seed=5))
    assert not np.array_equal(batch[0], batch[1])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: doppio.fbank(x, num_bins=3), TypeError, "unexpected keyword .*num_bins"),
        (lambda x: doppio.fbank(x, num_mel_bins=2.5), TypeError, "num_mel_bins cannot be 2.5"),
        (lambda x: doppio.fbank(x, window_type="flat"), doppio.Error, "flat"),
        (lambda x: doppio.fbank(x.astype(complex)), TypeError, "real numbers, not complex128"),
        (lambda x: doppio.fbank(x.reshape(-1, 2)), ValueError, "mix the channels"),
        (lambda x: doppio.fbank(x.reshape(2, 2, -1)), ValueError, r"shape \(2, 2, 250\)"),
        (lambda x: doppio.fbank(x[0]), ValueError, r"shape \(\)"),
        (lambda x: doppio.fbank("a.wav"), TypeError, "read_audio"),
        (lambda x: doppio.whisper_mel(x.astype("i4")), TypeError, "int32, but must be int16"),
        (lambda x: doppio.whisper_mel(x, padding="all"), ValueError, "one of 'plain'"),
        (lambda x: doppio.whisper_mel(x[:100]), doppio.Error, "201"),
        (lambda x: doppio.read_audio("absent\udcff.wav"), doppio.Error, "absent\udcff.wav: No"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call(np.zeros(1000))


def test_read_audio_resamples(tmp_path):
    from scipy.io import wavfile

    def tone(rate):
        return np.sin(2 * np.pi * 440 * np.arange(rate) / rate) / 2

    wavfile.write(tmp_path / "a.wav", 44100, np.stack([tone(44100) * 2, np.zeros(44100)], 1))
    samples, rate = doppio.read_audio(tmp_path / "a.wav", 16000)
    assert rate == 16000
    assert_allclose(samples[999:-999], tone(16000)[999:-999], atol=1e-6)


def test_the_command_has_the_same_version():
    assert subprocess.check_output(["doppio", "--version"], text=True).strip() == doppio.__version__
