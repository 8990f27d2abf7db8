import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import doppio


@pytest.mark.parametrize("p", [1, 2, 3.5, np.inf])
@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 1e-5), ("f8", 1e-13)])
def test_pnorm_and_its_derivative(p, dtype, tolerance, kind, rng):
    x = rng.normal(size=(3, 7, 35)).astype(dtype)
    grad = rng.normal(size=(3, 7, 7)).astype(dtype)
    norms = np.linalg.norm(x.astype("f8").reshape(3, 7, 7, 5), p, axis=-1)
    slopes = np.sign(x) * (np.abs(x) / norms.repeat(5, -1)) ** (p - 1)
    y = doppio.group_pnorm(kind(x), 5, p)
    assert kind.back(y).dtype == dtype
    assert_allclose(kind.back(y), norms, rtol=tolerance)
    assert_allclose(kind.back(doppio.group_pnorm_deriv(kind(x), y, p)), slopes, rtol=tolerance)
    back = doppio.group_pnorm_deriv(kind(x), y, p, kind(grad))
    assert_allclose(kind.back(back), slopes * grad.repeat(5, -1), rtol=tolerance)


def test_pnorm_converts(kind):
    x = np.array([[3, 5], [4, 12]])
    for dtype, result in [("i8", "f8"), ("f2", "f4")]:
        y = kind.back(doppio.group_pnorm(kind(x.astype(dtype)).T, 2))
        assert y.dtype == result
        assert_array_equal(y, [[5], [13]])
    assert kind.back(doppio.group_pnorm(kind(np.zeros((0, 6))), 2)).shape == (0, 3)


def test_pnorm_refusals():
    x = np.ones((2, 6))
    with pytest.raises(ValueError, match="no groups of 4"):
        doppio.group_pnorm(x, 4)
    with pytest.raises(doppio.Error, match="-1"):
        doppio.group_pnorm(x, 2, -1)
    for y in (x[:1, :3], x[:, :0], np.ones((2, 12))):
        with pytest.raises(ValueError, match="cannot give y"):
            doppio.group_pnorm_deriv(x, y)
    with pytest.raises(ValueError, match=r"grad has the shape \(3, 2\)"):
        doppio.group_pnorm_deriv(x, x[:, :3], grad=np.ones((3, 2)))


@pytest.mark.parametrize(
    "device",
    [pytest.param("cpu", marks=pytest.mark.heavy), pytest.param("cuda", marks=pytest.mark.gpu)],
)
def test_pytorch_takes_the_gradient(device, rng):
    torch = pytest.importorskip("torch")
    x = torch.tensor(rng.normal(size=(12, 4)), device=device, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: doppio.group_pnorm(x.T, 3, 2.5), x)
    short = x.detach().bfloat16().requires_grad_()
    doppio.group_pnorm(short, 1).sum().backward()
    assert torch.equal(short.grad, short.sign())
    with pytest.raises(ValueError, match="no gradient"):
        doppio.fbank(x[0])
    with pytest.raises(TypeError, match="of one kind, not of NumPy and PyTorch"):
        doppio.group_pnorm_deriv(np.ones(4), x[0].detach())


def test_the_preconditioner_equals_kaldis(kind, data):
    inputs, outputs, states = (
        dict(doppio.read_table(data / f"nnet/precon/typical-{name}")).values()
        for name in ("in.ark", "out.ark", "state.txt")
    )
    preconditioner = doppio.OnlinePreconditioner(8, update_period=4)
    for x, expected, state in zip(inputs, outputs, states, strict=True):
        given = kind(x)
        y = kind.back(preconditioner.precondition(given))
        assert np.linalg.norm(y - expected) <= 1e-4 * np.linalg.norm(expected)
        assert preconditioner.gamma == pytest.approx(state[0], rel=5e-3)
        assert_array_equal(kind.back(given), x)
    with pytest.raises(doppio.Error, match="x has 3 columns"):
        preconditioner.precondition(kind(np.ones((2, 3))))


def test_a_pickled_preconditioner_goes_on_alike(kind, rng):
    original = doppio.OnlinePreconditioner(3, update_period=3, alpha=2)
    for _ in range(15):
        x = rng.normal(size=(20, 8)).astype("f4") * np.arange(1, 9, dtype="f4")
        copies = [pickle.loads(pickle.dumps(original)), copy.deepcopy(original)]
        assert copies[0].gamma == original.gamma
        expected = kind.back(original.precondition(kind(x)))
        for each in copies:
            assert_array_equal(kind.back(each.precondition(kind(x))), expected)
    damaged = pickle.dumps(original).replace(b"<Rho>", b"<Oho>")
    with pytest.raises(doppio.Error, match="<Rho>"):
        pickle.loads(damaged)
