import io
import os

import numpy as np
import pytest
import scipy.io.wavfile
from numpy.testing import assert_array_equal

import doppio


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("form", ["ark,scp", "ark,t,scp"])
def test_mixed_types_come_back_wherever_the_buffer_ends(form, rng):
    shapes = [(1, 1), (3, 5), (0,), (7,)]
    entries = {}
    for i in range(4000):
        dtype = rng.choice(["f4", "f8", "i4"])
        shape = shapes[rng.integers(2 if dtype == "i4" else 0, 4)]
        entries[f"é\udcff{i}"] = rng.integers(-99, 99, shape).astype(dtype)
    doppio.write_table(f"{form}:a.ark,a.scp", entries)
    for name in ("a.ark", "a.scp", "ark:cat a.ark |"):
        found = dict(doppio.read_table(name, allow_pipes=True))
        assert list(found) == list(entries)
        for key, array in entries.items():
            narrowed = "t" in form and array.dtype == "f8"
            assert_array_equal(found[key], array.astype("f4") if narrowed else array, strict=True)
            assert found[key].flags.c_contiguous and found[key].flags.writeable


def test_any_kind_of_array_is_written(kind):
    x = np.arange(6.0).reshape(2, 3)
    doppio.write_table("a.ark", [("turned", kind(x).T), ("classes", kind(np.arange(3)))])
    found = dict(doppio.read_table("a.ark"))
    assert_array_equal(found["turned"], x.T)
    assert found["classes"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["a.ark", "a.scp"])
def test_random_access(name):
    x = np.arange(12.0).reshape(4, 3)
    doppio.write_table("ark,scp:a.ark,a.scp", {"a": x, "b": -x})
    table = doppio.RandomAccessTableReader(name)
    assert "b" in table and "c" not in table and 0 not in table
    assert_array_equal([table["b"], table["a"], table["a"]], [-x, x, x])
    with pytest.raises(KeyError):
        table["c"]
    assert_array_equal(doppio.read_object("a.ark:2[1:2,0:1]"), x[1:3, :2])


def test_a_failure_leaves_the_earlier_file():
    doppio.write_table("a.ark", {"old": [1]})
    with pytest.raises(ValueError, match="'b' has integers"):
        doppio.write_table("a.ark", {"a": [1], "b": [2**40]})
    with pytest.warns(UserWarning, match="never closed"):
        doppio.TableWriter("a.ark").write("a", [1])
    assert list(dict(doppio.read_table("a.ark"))) == ["old"]
    assert os.listdir() == ["a.ark"]


def test_refusals(data):
    with pytest.raises(doppio.Error, match="absent.ark: No such file"):
        doppio.read_table("absent.ark")
    with pytest.raises(doppio.Error, match="command"):
        doppio.read_table("ark:touch ran |")
    with pytest.raises(doppio.Error, match="posterior"):
        doppio.read_table(data / "kaldi-io/post.ark")
    with pytest.raises(ValueError, match="needs an archive"):
        doppio.TableWriter("a.scp")
    with pytest.raises(doppio.Error, match="not one word"):
        doppio.write_table("a.ark", {"a b": [1]})
    assert os.listdir() == []

    doppio.write_table("a.ark", {"whole": np.ones(9), "cut": np.ones(9)})
    os.truncate("a.ark", os.path.getsize("a.ark") - 1)
    entries = doppio.read_table("a.ark")
    assert next(entries)[0] == "whole"
    with pytest.raises(doppio.Error, match="a.ark.*cut"):
        next(entries)


def test_an_archive_of_audio_is_named_as_such():
    with open("a.ark", "wb") as archive:
        archive.write(b"u ")
        scipy.io.wavfile.write(wav := io.BytesIO(), 16000, np.ones(800, np.int16))
        archive.write(wav.getvalue())
    with pytest.raises(doppio.Error, match="a.ark.*it is WAV audio"):
        list(doppio.read_table("a.ark"))
