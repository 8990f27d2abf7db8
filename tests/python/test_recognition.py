"""CTC, and recognisers. The stored one knows a language in which each letter is a tone."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy.special import log_softmax

import doppio

STORED = Path(__file__).parents[1] / "stored/3"
TARGETS = np.array([[1, 1, 3], [2, 9, 9], [1, 2, 2]]), [7, 4, 3], [3, 1, 3]


def test_ctc_of_one_label_is_the_sum_over_its_runs(kind, rng):
    scores = rng.normal(size=(5, 1, 3))
    logs = log_softmax(scores[:, 0], axis=1)
    runs = [(first, end) for first in range(5) for end in range(first + 1, 6)]
    total = sum(np.exp(logs[:, 2].sum() + (logs[a:b, 1] - logs[a:b, 2]).sum()) for a, b in runs)
    losses = doppio.ctc_loss(kind(scores), [1], [5], [1], blank=2, reduction="none")
    np.testing.assert_allclose(kind.back(losses), [-np.log(total)], rtol=1e-12)


def test_ctc_gradient_layouts_and_reductions(kind, rng):
    scores, step = rng.normal(size=(2, 7, 3, 4))
    losses, gradient = map(kind.back, doppio.ctc_loss_and_gradient(kind(scores), *TARGETS))
    assert losses[2] == np.inf and not gradient[:, 2].any() and not gradient[4:, 1].any()

    def loss(x, reduction="sum"):
        return float(doppio.ctc_loss(kind(x), *TARGETS, reduction=reduction, zero_infinity=True))

    slope = (loss(scores + 1e-6 * step) - loss(scores - 1e-6 * step)) / 2e-6
    assert slope == pytest.approx((gradient * step).sum(), abs=1e-7)
    assert loss(scores, "mean") == pytest.approx((losses[0] / 3 + losses[1]) / 3)
    turned = doppio.ctc_loss_and_gradient(
        kind(scores.swapaxes(0, 1)), [1, 1, 3, 2, 1, 2, 2], *TARGETS[1:], batch_first=True
    )
    np.testing.assert_array_equal(kind.back(turned[1]), gradient.swapaxes(0, 1))


def test_ctc_refuses_what_does_not_fit():
    scores = np.zeros((7, 3, 4))
    with pytest.raises(ValueError, match="do not fit"):
        doppio.ctc_loss(scores, TARGETS[0], [7, 4, 3], [4, 1, 3])
    with pytest.raises(ValueError, match="not those of 3 sequences"):
        doppio.ctc_loss(scores, *TARGETS, batch_first=True)
    with pytest.raises(TypeError, match="must hold integers"):
        doppio.ctc_loss(scores, TARGETS[0] / 2, *TARGETS[1:])
    with pytest.raises(doppio.Error, match="sequence 1 has the label 9"):
        doppio.ctc_loss(scores, TARGETS[0], [7, 4, 3], [3, 2, 3])


@pytest.mark.parametrize(
    "device",
    [pytest.param("cpu", marks=pytest.mark.heavy), pytest.param("cuda", marks=pytest.mark.gpu)],
)
@pytest.mark.parametrize("reduction", ["mean", "none"])
def test_ctc_and_its_autograd_match_pytorch(device, reduction):
    torch = pytest.importorskip("torch")
    torch.manual_seed(1)
    scores = 3 * torch.randn(700, 5, 30, device=device)
    lengths = torch.tensor([700, 333, 50, 9, 1]), torch.tensor([300, 60, 0, 12, 1])
    targets = torch.randint(1, 30, (5, 300))

    def run(loss_of, x):
        x = x.clone().requires_grad_()
        loss = loss_of(x, targets, *lengths, reduction=reduction, zero_infinity=True)
        weights = torch.arange(1, loss.numel() + 1, device=device) / loss.numel()
        (loss * weights).sum().backward()
        return loss.detach().double(), x.grad.double()

    def theirs(x, *rest, **options):
        return torch.nn.functional.ctc_loss(x.log_softmax(2), *rest, **options)

    expected = run(theirs, scores.double())
    for x, tolerance in [(scores.double(), 1e-10), (scores, 3e-5)]:
        ours = run(doppio.ctc_loss, x)
        torch.testing.assert_close(ours, expected, rtol=tolerance, atol=tolerance)
        assert all(map(torch.equal, ours, run(doppio.ctc_loss, x)))


@pytest.fixture(scope="module")
def model():
    return doppio.load_model(STORED / "finished")


def tones(text, rate):
    """Each character lasts 0.12 s, and a space twice that."""
    hertz = [
        300 * 1.7 ** "abé語".index(c) if c != " " else 0 for c in f" {text} ".replace(" ", "  ")
    ]
    phases = 2 * np.pi * np.outer(hertz, np.arange(round(0.12 * rate))) / rate
    return 0.2 * np.sin(phases).ravel() + np.random.default_rng(1).normal(0, 5e-4, phases.size)


def test_arrays_are_transcribed_and_aligned(model, kind):
    samples = kind(tones("ab 語éa", 44100))
    for transcript in model.transcribe(samples, 44100), model.align(samples, "ab 語éa", 44100):
        assert transcript.text == "ab 語éa" and transcript.seconds == pytest.approx(1.32)
        assert 0.72 < (transcript.words[1].start + transcript.words[1].end) / 2 < 1.08
    with pytest.raises(TypeError, match="needs its sample_rate"):
        model.transcribe(samples)
    features = model.features(kind(tones("ab", 8000)))
    best = kind.back(model.compute(features, frame_subsampling_factor=3)).argmax(1)
    assert [model.labels[i] for i in dict.fromkeys(best) if i > 1] == ["a", "b"]


def test_files_give_what_the_command_prints(model):
    data = STORED / "data"

    def printed(*arguments):
        return subprocess.check_output(["doppio", *arguments], text=True)

    srt = printed("transcribe", "--format=srt", STORED / "finished", data / "0.wav")
    assert model.transcribe(data / "0.wav").format("srt") == srt
    text = "".join(each.format("text") for each in model.transcribe_all(data))
    assert text == (data / "text").read_text()
    ctm = "".join(each.format("ctm") for each in model.align_all(data))
    assert ctm == printed("align", STORED / "finished", data)


def test_the_options_of_the_search_count(model, tmp_path):
    assert model.evaluate(STORED / "data").word_edits == (3, 0, 0, 0)
    assert model.evaluate(STORED / "data", word_bonus=100).word_edits.insertions > 0
    lm = tmp_path / "lm"
    lm.write_text("\\data\\\nngram 1=2\n\\1-grams:\n0 ba\n-90 <unk>\n\\end\\\n")
    assert re.fullmatch("(ba ?)*", model.transcribe(tones("ab", 8000), 8000, lm=lm).text)
    assert model.transcribe(tones("ab", 8000), 8000, lm=lm, beam=1).text == "ab"
    with pytest.raises(TypeError, match="unexpected keyword argument 'width'"):
        model.transcribe(STORED / "data/0.wav", width=3)


def test_transcripts_train_a_recogniser_that_resumes_after_an_exception(tmp_path):
    def train(folder, on_epoch):
        options = {"epochs": 5, "hidden_layers": 1, "hidden_dim": 8, "bottleneck_dim": 4}
        data = STORED / "data"
        return doppio.train(data, tmp_path / folder, valid=data, on_epoch=on_epoch, **options)

    def stop(report):
        assert report.valid.wer >= 0 and report.valid.character_edits.length > 0
        if report.epoch == 3:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        train("broken", stop)
    rest = []
    model = train("broken", rest.append)
    assert [report.epoch for report in rest] == [4, 5]
    assert model.is_recognizer and model.frame_subsampling_factor == 3
    train("whole", None)
    assert len({(tmp_path / name / "final.raw").read_bytes() for name in ("broken", "whole")}) == 1
