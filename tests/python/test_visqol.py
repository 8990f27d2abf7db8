import json
import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import doppio


@pytest.fixture
def cases(data, monkeypatch):
    monkeypatch.chdir(data / "visqol")
    with open("expected.json") as file:
        return {case["name"]: case for case in json.load(file)["cases"]}


def check(result, case, mapper):
    assert result.moslqo == pytest.approx(case["moslqo"][mapper], abs=1e-6)
    for name in ("vnsim", "fvnsim", "fvnsim10", "fstdnsim", "fvdegenergy", "center_freq_bands"):
        assert_allclose(getattr(result, name), case[name], rtol=0, atol=1e-7)
    assert result.alignment_lag_s == pytest.approx(case["alignment_lag_s"], abs=1e-9)
    for patch, expected in zip(result.patch_sims, case["patch_sims"], strict=True):
        for name, value in expected.items():
            assert_allclose(getattr(patch, name), value, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", ["guitar_1s", "speech_16k_late_radius1", "speech_16k_no_realign"])
def test_paths_and_arrays_equal_upstream(name, cases, kind):
    case = cases[name]
    speech = case["mode"] == "speech"
    options = {"use_speech_mode": speech, **case["options"]}
    paths = case["reference"], case["degraded"]
    from_paths = doppio.visqol(*paths, **options)
    assert (from_paths.reference_filepath, from_paths.degraded_filepath) == paths
    arrays = [kind(doppio.read_audio(path)[0]) for path in paths]
    for result in (
        pickle.loads(pickle.dumps(from_paths)),
        doppio.visqol(*arrays, case["sample_rate"], **options),
        doppio.visqol(paths[0], arrays[1], case["sample_rate"], **options),
    ):
        check(result, case, "lattice_fp64" if speech else "svr")


def test_batches(cases, kind):
    batch = [cases[f"speech_16k{name}"] for name in ("", "_late", "_gap")]
    reference, paths = batch[0]["reference"], [case["degraded"] for case in batch]
    short = [(doppio.read_audio(path)[0] * 32768).astype("i2") for path in [reference, *paths]]
    for references, degraded in [
        ([reference] * 3, paths),
        (reference, np.array(paths)),
        (kind(np.stack([short[0]] * 3)), [kind(x) for x in short[1:]]),
    ]:
        results = doppio.visqol(
            references, degraded, 16000, use_speech_mode=True, use_lattice_model=False
        )
        for result, case in zip(results, batch, strict=True):
            check(result, case, "exponential")
    assert doppio.visqol([], []) == []


@pytest.mark.parametrize("load", [str, lambda path: doppio.read_audio(path)[0]])
def test_a_pair_that_fails(load, cases):
    good, bad = (load(cases[name]["reference"]) for name in ("guitar_1s", "guitar_1000_samples"))
    with pytest.raises(doppio.Error, match="pair 1: .*too short"):
        doppio.visqol([good, bad, good], [good, bad, good], 48000)
    _, failed, last = doppio.visqol([good, bad, good], [good, bad, good], 48000, errors="keep")
    assert math.isnan(failed.moslqo) and "too short" in failed.error and failed.patch_sims == []
    check(last, cases["guitar_1s"], "svr")


def test_rates(cases):
    paths = cases["rate_mismatch"]["reference"], cases["rate_mismatch"]["degraded"]
    samples, rate = doppio.read_audio(paths[0])
    with pytest.raises(doppio.Error, match="CA01_01.flac and .*rates differ"):
        doppio.visqol(*paths)
    results = doppio.visqol(samples, [paths[1], "absent.wav", paths[0]], rate, errors="keep")
    assert "rates differ" in results[0].error and "absent.wav: No such" in results[1].error
    assert [math.isnan(result.moslqo) for result in results] == [True, True, False]
    options = {"resample": True, "use_speech_mode": True}
    score = doppio.visqol(*paths, **options).moslqo
    assert doppio.visqol(samples, paths[1], rate, **options).moslqo == score
    with pytest.warns(UserWarning, match="meant for 16000"):
        doppio.visqol(samples, samples, rate, use_speech_mode=True)


def test_refusals(rng, tmp_path):
    x = rng.normal(size=32000) / 9
    no_file = {"use_speech_mode": True, "use_lattice_model": False}
    with pytest.raises(ValueError, match="sample_rate is None"):
        doppio.visqol(x, x, **no_file)
    with pytest.raises(ValueError, match="2 references for 1 degraded"):
        doppio.visqol([x, x], x, 16000, **no_file)
    with pytest.raises(doppio.Error, match="finite"):
        doppio.visqol(x, x * np.nan, 16000, **no_file)
    for pair, cause in [((x * 32768, x), "full scale is 1"), ((x / 9999, x), "too quiet")]:
        with pytest.raises(doppio.Error, match=cause):
            doppio.visqol(*pair, 16000, **no_file)
        assert doppio.visqol(*pair, 16000, as_upstream=True, **no_file).moslqo >= 1
    with pytest.raises(doppio.Error, match="fetch-models"):
        doppio.visqol(x, x, 48000, similarity_to_quality_model=tmp_path)
    with pytest.raises(TypeError, match="unexpected keyword argument 'mode'"):
        doppio.visqol(x, x, 16000, mode="speech")
