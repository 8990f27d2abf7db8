import csv
import gc
import json

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import doppio


def test_equals_scirpys_files(data):
    folder = data / "sequences"
    cases = json.loads((folder / "manifest.json").read_text())["cases"]
    cases = [case for case in cases if case["expected"].endswith(".npz")]
    assert len(cases) > 15
    for case in cases:
        lists = []
        for name in filter(None, map(case["inputs"].get, ("seqs", "seqs2"))):
            with open(folder / name) as file:
                rows = csv.DictReader(file, delimiter="\t")
                lists.append([row[case["inputs"]["column"]] for row in rows])
        found = doppio.seqdist(*lists, verbatim=True, **case["options"])
        expected = scipy.sparse.load_npz(folder / case["expected"])
        assert (found != expected).nnz == 0 and found.nnz == case["nnz"], case["name"]


@pytest.mark.parametrize("form", [list, tuple, iter, np.array, lambda x: np.array(x, object)])
def test_is_an_ordinary_matrix(form):
    found = doppio.seqdist(form(["CASS", " cass", "CATS", "nan", "CAT"]))
    gc.collect()
    assert type(found) is scipy.sparse.csr_matrix and found.has_canonical_format
    assert (found.dtype, found.indices.dtype) == (np.uint16, np.int32)
    assert_array_equal(found.toarray()[[0, 3, 4]], [[1, 1, 2, 0, 0], [0] * 5, [0, 0, 0, 0, 1]])
    found.data -= 1
    found.eliminate_zeros()
    assert found.nnz == 4


def test_tidying_finds_a_letter_anywhere():
    for length in range(1, 26):
        clean = "A" * length
        forms = [clean[:i] + "a" + clean[i + 1 :] for i in range(length)]
        forms += [clean + "\r", "\t" + clean]
        assert doppio.seqdist(forms, [clean], "identity").nnz == len(forms)
        for form in forms[:-2]:
            with pytest.raises(doppio.Error, match="not ASCII"):
                doppio.seqdist([form.replace("a", "É")])


def test_missing_and_empty():
    found = doppio.seqdist([None, np.nan, "a", "A"], ["A"], "levenshtein", 1, verbatim=True)
    assert_array_equal(found.toarray().ravel(), [0, 0, 2, 1])
    assert doppio.seqdist([]).shape == (0, 0)
    assert doppio.seqdist(["A"], []).shape == (1, 0)


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"seqs": "CASS"}, TypeError, "not one string"),
        ({"seqs": ["A", 3]}, TypeError, r"seqs\[1\] is int"),
        ({"seqs2": ["A", "B", "É"]}, doppio.Error, r"seqs2\[2\]: .*not ASCII"),
        ({"metric": "alignment"}, ValueError, "one of 'hamming'"),
        ({"cutoff": -1}, doppio.Error, "cutoff"),
        ({"cutoff": 1.5}, TypeError, "cutoff cannot be 1.5"),
        ({"ntrim": 1}, TypeError, "'ntrim' for hamming"),
        ({"metric": "tcrdist", "base_matrix": "tcrblosum"}, ValueError, "chain_type"),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        doppio.seqdist(**{"seqs": ["A"], **arguments})


def test_a_result_too_large_is_a_memory_error():
    with pytest.raises(MemoryError, match="lower the cutoff") as raised:
        doppio.seqdist(["A"] * 2_000_000)
    assert isinstance(raised.value, doppio.Error)
