"""The README's examples run as they are written, and the manual's links lead somewhere."""

import re
import subprocess
import wave
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import doppio

ROOT = Path(__file__).parents[2]


def examples(language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / "README.md").read_text(), re.S | re.M)


def write_wav(path, samples, rate=16000):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, rate, 0, "NONE", ""))
        file.writeframes((samples * 3000).astype("<i2").tobytes())


@pytest.fixture
def speech(tmp_path, rng):
    write_wav(tmp_path / "speech.wav", rng.normal(size=32000))


def check_training(folder, run, request):
    rng = request.getfixturevalue("rng")
    for name, count in [("train", 20), ("test", 4)]:
        data = folder / "data" / name
        data.mkdir(parents=True)
        keys = {f"{label}{i}": label for label in ("high", "low") for i in range(count // 2)}
        for key, label in keys.items():
            tone = np.sin(np.arange(4000) * {"high": 1.5, "low": 0.2}[label])
            write_wav(data / f"{key}.wav", tone + rng.normal(0, 0.1, 4000))
        (data / "wav.scp").write_text("".join(f"{key} {key}.wav\n" for key in keys))
        (data / "utt2spk").write_text("".join(f"{key} one\n" for key in keys))
        (data / "utt2label").write_text("".join(f"{key} {keys[key]}\n" for key in keys))
    run()
    assert (folder / "test.txt").read_text() == (folder / "data/test/utt2label").read_text()


def check_nnet3(folder, run, request):
    fixtures = request.getfixturevalue("data") / "nnet3"
    for name in ("final.mdl", "ivectors.ark"):
        (folder / name).symlink_to(fixtures / name)
    features = dict(doppio.read_table(fixtures / "feats.ark"))
    doppio.write_table(f"ark,scp:{folder}/feats.ark,{folder}/feats.scp", features)
    run()
    outputs = dict(doppio.read_table(folder / "out.ark"))
    for key, expected in doppio.read_table(fixtures / "final-sub.ark"):
        np.testing.assert_allclose(outputs[key], expected, atol=1e-4)


def check_visqol(folder, run, request):
    request.getfixturevalue("data")  # It has the models, so nothing is downloaded.
    clean, noise = request.getfixturevalue("rng").normal(size=(2, 96000))
    write_wav(folder / "clean.wav", clean, 48000)
    write_wav(folder / "coded.wav", clean + noise / 2, 48000)
    score = float(re.search(r"MOS-LQO:\s*(\S+)", run())[1])
    expected = doppio.visqol(folder / "clean.wav", folder / "coded.wav").moslqo
    assert score == pytest.approx(expected, abs=1e-5)


def check_features(folder, run, request):
    request.getfixturevalue("speech")
    (folder / "wav.scp").write_text("one speech.wav\n")
    run()
    assert dict(doppio.read_table(folder / "feats.ark"))["one"].shape == (198, 80)
    assert np.load(folder / "speech.npy").shape == (80, 200)


def check_similarity(folder, run, request):
    (folder / "airr.tsv").write_text("id\tjunction_aa\n1\tCASSL\n2\tCASSF\n3\tCATS\n")
    (folder / "glove.txt").write_text("cat 1 0\ndog 0.5 0.5\n")
    (folder / "sentences.txt").write_text("cat\n" * 11 + "dog\n")
    run()
    assert scipy.sparse.load_npz(folder / "near.npz").nnz == 5
    assert (folder / "clones.tsv").read_text().split()[3::2] == ["0", "0", "1"]
    assert np.load(folder / "best.npy").tolist() == [[1] * 10] * 11 + [[0.5] * 10]


CHECKS = {
    "train": check_training,
    "nnet3-compute": check_nnet3,
    "fetch-models": check_visqol,
    "compute-fbank-feats": check_features,
    "seqdist": check_similarity,
}
FIRST_COMMANDS, *COMMANDS = examples("sh")


@pytest.mark.parametrize("commands", COMMANDS, ids=lambda commands: commands.split()[1])
def test_commands(commands, tmp_path, request):
    def run():
        return subprocess.check_output(["sh", "-ec", commands], cwd=tmp_path, text=True)

    CHECKS[commands.split()[1]](tmp_path, run, request)


def test_python(python, speech):
    [program] = examples("python")
    assert python(program) == "(80, 200) 5\n"


def test_ci_runs_the_rest():
    assert examples("cpp") == [(ROOT / "tests/install/consumer.cc").read_text()]
    for line in FIRST_COMMANDS.splitlines():
        assert f"\n{line.split()[0]}" in (ROOT / ".ci/run").read_text()


def test_links():
    def prose(page):
        return re.sub(r"^ *```.*?```", "", page.read_text(), flags=re.S | re.M)

    def anchors(page):
        titles = re.findall(r"^#+ (.*)", prose(page), re.M)
        return [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]

    pages = sorted(ROOT.glob("docs/*.md"))
    for page in [*ROOT.glob("*.md"), *pages]:
        for name, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / name if name else page
            assert target.exists() and (not anchor or anchor in anchors(target)), (page, name)
    for page in pages:
        assert f"](docs/{page.name}) |" in prose(ROOT / "README.md")
