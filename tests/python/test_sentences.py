import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import doppio


@pytest.mark.parametrize(("name", "table"), [("sts", "vectors"), ("asymmetric", "wordsim")])
def test_equals_firelang(name, table, kind, data):
    ids, offsets, weights, words, expected = (
        np.load(data / f"sentences/{name}.{part}.npy")
        for part in ("ids", "offsets", "weights", table, "sim")
    )
    sentences = np.split(ids, offsets[1:-1])
    largest = np.abs(words @ words.T if table == "vectors" else words).max()
    for dtype, tolerance in [("float64", 1e-12), (np.float32, 2e-6)]:
        found = doppio.sentence_similarity(
            sentences, weights=kind(weights), dtype=dtype, **{table: kind(words)}
        )
        assert kind.back(found).dtype == dtype
        assert_allclose(kind.back(found), expected, rtol=0, atol=tolerance * largest)


def test_nearest(kind, rng):
    sentences = doppio.Sentences(rng.integers(0, 99, (40, 6)), rng.uniform(size=99))
    vectors = kind(rng.normal(size=(99, 8)))
    every = kind.back(doppio.sentence_similarity(sentences, vectors=vectors))
    np.fill_diagonal(every, -np.inf)
    indices, values = map(kind.back, doppio.nearest_sentences(sentences, 3, vectors=vectors))
    assert_array_equal(indices, np.argsort(-every)[:, :3])
    assert_allclose(values, -np.sort(-every)[:, :3], atol=1e-12)
    assert kind.back(doppio.nearest_sentences([[0]], 3, vectors=vectors)[0]).shape == (1, 0)


def test_text(tmp_path):
    (tmp_path / "glove.txt").write_text("the 1 0\nunused 5 5\ncat 0 1\ndog 0 2\n")
    text = ["The cat.", "a dog", ""]
    vocab, vectors = doppio.read_word_vectors(tmp_path / "glove.txt", text)
    assert vocab == ["the", "cat", "dog"]
    weights = doppio.sif_weights({"the": 30, "other": 10}, alpha=0.25)
    assert weights == {"the": 0.25, "other": 0.5}
    found = doppio.sentence_similarity(text, vectors=vectors, vocab=vocab, weights=weights)
    means = np.array([[0.2, 0.8], [0, 2], [0, 0]])
    assert_allclose(found, means @ means.T)
    with pytest.warns(UserWarning, match="no word"):
        doppio.Sentences(text[:1], weights, vocab=vocab, verbatim=True)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"vectors": None}, TypeError, "either vectors or wordsim"),
        ({"sentences": ["a b"]}, TypeError, "need vocab"),
        ({"sentences": [[0.5]]}, TypeError, "float"),
        ({"sentences": [[2]]}, doppio.Error, "sentence 0 has the word 2"),
        ({"weights": [1, 1, 1]}, doppio.Error, "vectors are 2x2, but there are 3 words"),
        ({"sentences": ["a"], "vocab": ["a"]}, ValueError, "1 words, but 2"),
        ({"sentences": ["a"], "vocab": {"a": 1, "b": 0}}, ValueError, "order of their rows"),
        ({"dtype": "int8"}, ValueError, "dtype is 'int8'"),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        doppio.sentence_similarity(**{"sentences": [[0]], "vectors": np.eye(2), **arguments})
