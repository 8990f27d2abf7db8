import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import doppio

SMALL = {"epochs": 3, "splice_width": 1, "pnorm_input_dim": 40, "pnorm_output_dim": 10}


@pytest.fixture
def corpus(rng):
    targets = {f"u{i:02}": np.full(100, i % 3) for i in range(30)}
    feats = {key: rng.normal(size=(100, 4)) + 3 * np.eye(4)[y] for key, y in targets.items()}
    return {"feats": feats, "targets": targets}


def test_trains_what_the_command_does(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reports = []
    valid = {f"valid_{name}": table for name, table in corpus.items()}
    model = doppio.train(exp_dir="ours", on_epoch=reports.append, **corpus, **valid, **SMALL)
    assert [report.epoch for report in reports] == [1, 2, 3]
    assert reports[-1].valid.frame_accuracy > 0.95
    assert (model.labels, model.input_dim, model.left_context) == (["0", "1", "2"], 4, 1)
    assert_allclose(model.priors, 1 / 3, atol=0.05)

    for name, table in corpus.items():
        doppio.write_table(name, table)
    tables = ["--feats=ark:feats", "--targets=ark:targets"]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in SMALL.items()]
    subprocess.run(["doppio", "train", *tables, *flags, "theirs"], check=True)
    assert (tmp_path / "ours/final.raw").read_bytes() == (
        tmp_path / "theirs/final.raw"
    ).read_bytes()

    scores = json.loads(subprocess.check_output(["doppio", "eval", "--json", *tables, "ours"]))
    evaluation = doppio.load_model("theirs").evaluate(feats="feats", targets="ark:targets")
    assert (evaluation.frames, evaluation.objective) == (3000, scores["objective"])
    unscored = model.evaluate(feats=corpus["feats"])
    assert unscored.objective is None and unscored.predictions["u05"] == "2"


def test_an_exception_ends_a_run_that_then_resumes(corpus, tmp_path):
    with pytest.raises(ZeroDivisionError):
        doppio.train(exp_dir=tmp_path / "a", on_epoch=lambda _: 1 / 0, **corpus, **SMALL)
    reports = []
    doppio.train(exp_dir=tmp_path / "a", on_epoch=reports.append, **corpus, **SMALL)
    assert [(report.epoch, report.valid) for report in reports] == [(2, None), (3, None)]
    doppio.train(exp_dir=tmp_path / "b", **corpus, **SMALL)
    assert (tmp_path / "a/final.raw").read_bytes() == (tmp_path / "b/final.raw").read_bytes()


def test_trains_on_audio(data, tmp_path):
    digits = data / "fsdd/test"
    model = doppio.train(digits, tmp_path, epochs=3, pnorm_input_dim=200, pnorm_output_dim=50)
    evaluation = model.evaluate(digits)
    assert model.sample_rate == 8000
    assert evaluation.utterances_correct > 0.8 * len(evaluation.predictions)

    recordings = dict(line.split() for line in (digits / "wav.scp").read_text().splitlines())
    for line in (digits / "segments").read_text().splitlines()[::30]:
        key, recording, *times = line.split()
        start, end = (round(8000 * float(time)) for time in times)
        samples = doppio.read_audio(digits / recordings[recording])[0][start:end]
        best = np.log(model.compute(model.features(samples))).sum(0).argmax()
        assert model.labels[best] == evaluation.predictions[key]
    with pytest.raises(ValueError, match="not normalised"):
        model.compute(doppio.mfcc(samples, scale="unit", sample_frequency=8000))
    with pytest.raises(ValueError, match="cmvn is 'mine', but must be one of 'global', 'speaker'"):
        doppio.train(digits, tmp_path / "speaker", cmvn="mine", **SMALL)
    by_speaker = doppio.train(digits, tmp_path / "speaker", cmvn="Speaker", **SMALL)
    with pytest.raises(ValueError, match="cmvn='global'"):
        by_speaker.features(samples)


def test_features_are_normalised_by_the_stored_statistics(kind):
    stored = Path(__file__).parents[1] / "stored"
    samples, rate = doppio.read_audio(stored / "tones/0.wav")
    stats = doppio.read_object(stored / "2/tones-finished/cmvn.mat")
    mean, square = stats[:, :-1] / stats[0, -1]
    raw = doppio.mfcc(samples, scale="unit", sample_frequency=rate)
    found = doppio.load_model(stored / "2/tones-finished").features(kind(samples))
    assert_allclose(kind.back(found), (raw - mean) / np.sqrt(square - mean**2), atol=1e-3)


@pytest.mark.parametrize("name", ["pnorm.raw", "pnorm.mdl.txt"])
def test_kaldis_models_give_kaldis_outputs(name, kind, data):
    model = doppio.load_model(data / "nnet" / name)
    outputs = dict(doppio.read_table(data / "nnet/output.ark"))
    for key, features in doppio.read_table(data / "nnet/input.ark"):
        assert_allclose(kind.back(model.compute(kind(features))), outputs.pop(key), atol=1e-5)
    assert not outputs
    assert kind.back(model.compute(kind(features[:0]))).shape == (0, len(model.labels))
    with pytest.raises(ValueError, match="2 features"):
        model.compute(kind(features[:, :2]))


def test_nnet3_models_give_kaldis_outputs(kind, data):
    def table(name):
        return dict(doppio.read_table(data / "nnet3" / name))

    model = doppio.load_model(data / "nnet3/final.mdl")
    assert (model.input_dim, model.ivector_dim) == (8, 4)
    online = {"online_ivector_period": 10, "frame_subsampling_factor": 3}
    for ivectors, outputs, options in [
        (table("ivectors.ark"), table("final-full.ark"), {}),
        (table("online-ivectors.ark"), table("final-online.ark"), online),
    ]:
        for key, features in table("feats.ark").items():
            found = model.compute(kind(features), kind(ivectors[key]), **options)
            assert_allclose(kind.back(found), outputs[key], atol=1e-4)
    with pytest.raises(doppio.Error, match="i-vectors have the dimension 0"):
        model.compute(kind(features))

    model = doppio.load_model(data / "nnet3/tdnn.mdl")
    options = {"acoustic_scale": 0.5, "frame_subsampling_factor": 2}
    found = model.compute(kind(features), use_priors=True, apply_exp=True, **options)
    assert_allclose(kind.back(found), table("tdnn-exp.ark")[key], atol=1e-4)

    model = doppio.load_model(data / "nnet3/extractor.raw")
    for key, features in table("xfeats.ark").items():
        found = model.xvector(kind(features), chunk_size=50, min_chunk_size=24)
        assert_allclose(kind.back(found), table("xvector-chunks.ark")[key], atol=1e-4)
    with pytest.raises(ValueError, match="too few"):
        model.xvector(kind(features[:5]), pad_input=False)


def test_trains_a_tdnnf(corpus, tmp_path):
    script = Path(__file__).parents[2] / "examples/tdnnf/make-config"
    config = tmp_path / "net.config"
    sizes = ["4", "3", "16", "8", "1", "3"]
    config.write_bytes(subprocess.check_output([script, *sizes]))
    options = {"optimizer": "AdamW", "frames_per_chunk": 4, "minibatch_size": 8, "epochs": 3}
    model = doppio.train(exp_dir=tmp_path / "exp", nnet_config=config, **corpus, **options)
    assert model.evaluate(**corpus).frame_accuracy > 0.95
    assert_allclose(model.compute(corpus["feats"]["u01"], apply_exp=True).sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"epoch": 1}, TypeError, "unexpected keyword argument 'epoch'"),
        ({"epochs": 0}, doppio.Error, "epochs"),
        ({"init_model": "a", "lda": True}, TypeError, "'lda', for a net from"),
        ({"initial_learning_rate": 1e30, "nnet_config": "net"}, doppio.DivergenceError, "diverged"),
    ],
)
def test_refusals(options, error, message, corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    layers = [f"AffineComponent input-dim=4 output-dim={dim}\n" for dim in (4, 3)]
    (tmp_path / "net").write_text("".join(layers) + "SoftmaxComponent dim=3\n")
    with pytest.raises(error, match=message):
        doppio.train(exp_dir="exp", **corpus, **options)
