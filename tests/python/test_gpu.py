"""Arrays on the GPU: streams, copies, and NVIDIA's libraries."""

import threading
from pathlib import Path

import numpy as np
import pytest

import doppio

pytestmark = pytest.mark.gpu

SPEECH = {"use_speech_mode": True, "use_lattice_model": False}
CALLS = {
    "pnorm": lambda x: doppio.group_pnorm(x, 4),
    "whisper": doppio.whisper_mel,
    "sentences": lambda x: doppio.sentence_similarity([[0], [1, 2]], vectors=x),
    "preconditioner": lambda x: doppio.OnlinePreconditioner(2).precondition(x.reshape(-1, 40)),
    "visqol": lambda x: x[0, :1] * 0
    + sum(r.vnsim for r in doppio.visqol(x[0], x, 16000, **SPEECH)),
}


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch")
    torch.manual_seed(1)
    return torch


@pytest.mark.parametrize("name", CALLS)
@pytest.mark.parametrize("library", ["torch", "cupy"])
def test_a_call_takes_its_turn_on_the_current_stream(name, library, torch):
    cupy = pytest.importorskip("cupy")
    call = CALLS[name]
    view = cupy.from_dlpack if library == "cupy" else torch.as_tensor
    values = torch.rand(4, 32000, device="cuda")
    expected = torch.from_dlpack(call(view(values)))
    x = torch.zeros_like(values)
    lent = view(x)
    theirs = cupy.cuda.Stream(non_blocking=True)
    stream = torch.cuda.ExternalStream(theirs.ptr)
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(300_000_000)
        x.copy_(values)
    with theirs if library == "cupy" else torch.cuda.stream(stream):
        result = call(lent) * 1
        lent *= 0
    theirs.synchronize()
    assert torch.equal(torch.from_dlpack(result), expected)


@pytest.mark.parametrize("name", ["pnorm", "whisper"])
def test_a_call_does_not_copy(name, torch):
    x = torch.rand(8, 480000, device="cuda")
    CALLS[name](x)
    before = torch.cuda.memory_stats()["allocation.all.allocated"]
    with torch.profiler.profile() as profile:
        CALLS[name](x)
        torch.cuda.synchronize()
    assert torch.cuda.memory_stats()["allocation.all.allocated"] == before + 1
    names = [event.name for event in profile.events()]
    assert any("doppio" in name for name in names)
    assert not any("memcpy" in name.lower() for name in names)


@pytest.mark.parametrize("name", ["pnorm", "whisper"])
def test_a_call_does_not_wait(name, torch):
    stream = pytest.importorskip("cupy").cuda.Stream.null  # PyTorch's current one too.
    x = torch.rand(8, 480000, device="cuda")
    CALLS[name](x)
    returned = threading.Event()
    # The stream is held up until the call returns. A call that waits is let go after a minute.
    stream.launch_host_func(returned.wait, 60)
    CALLS[name](x)
    is_held_up = not stream.done
    returned.set()
    stream.synchronize()
    assert is_held_up


def test_pytorch_captures_group_pnorm_in_a_graph(python, torch):
    program = """
        import torch
        torch.manual_seed(1)
        x = torch.zeros(64, 40, device="cuda", requires_grad=True)
        def step(norm):
            y = norm(x)
            return y.detach(), *torch.autograd.grad((y * y).sum(), x)
        theirs = lambda x: x.view(64, 10, 4).norm(dim=2)
        side = torch.cuda.Stream()
        with torch.cuda.stream(side):
            step(theirs)
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):  # The process's first call of doppio is in here.
            found = step(lambda x: doppio.group_pnorm(x, 4))
        for _ in range(2):
            x.data.normal_()
            graph.replay()
            print(all(torch.allclose(a, b, atol=1e-5) for a, b in zip(found, step(theirs))))
    """
    assert python(program) == "True\nTrue\n"


def test_other_device_arrays_are_refused():
    class Foreign:
        def __dlpack_device__(self):
            return 2, 0

    with pytest.raises(TypeError, match="Foreign on a device .* torch.from_dlpack"):
        doppio.fbank(Foreign())


def test_pinned_tensors_are_on_the_host(torch):
    x = torch.rand(1000)
    assert np.array_equal(doppio.whisper_mel(x.pin_memory()), doppio.whisper_mel(x))


def test_the_choice_is_for_good(python, torch):
    for arguments in [("no",), ("yes", 99)]:
        with pytest.raises(doppio.Error, match="on GPU 0 for good"):
            doppio.use_gpu(*arguments)
    program = """
        import torch
        doppio.use_gpu("no")
        try:
            doppio.fbank(torch.zeros(999, device="cuda"))
        except doppio.Error as error:
            print(error)
    """
    assert "on the CPU for good: use_gpu('no') was called" in python(program)


def test_a_forked_worker_has_the_host_alone(python):
    program = """
        import multiprocessing
        doppio.use_gpu("yes")
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply(doppio.fbank, [np.zeros(400)]).shape)
            try:
                pool.apply(doppio.seqdist, [["A"]])
            except doppio.Error as error:
                print(error)
    """
    assert python(program).startswith("(1, 23)\na forked process cannot")


@pytest.mark.parametrize("layout", ["cu{}", "cublas"])
def test_cublas_is_taken_from_nvidias_pip_package(layout, python, tmp_path):
    program = """
        import ctypes, re
        doppio.use_gpu("yes")
        (name,) = set(re.findall(r"libcublas[.]so[.][0-9]+", open("/proc/self/maps").read()))
        info = (ctypes.c_char_p * 4)()  # Unlike the maps, this has the path with its links.
        ctypes.CDLL(None).dladdr(ctypes.CDLL(name).cublasCreate_v2, info)
        print(info[0].decode(), end="")
    """
    usual = Path(python(program))
    folder = tmp_path / "nvidia" / layout.format(usual.suffix[1:]) / "lib"
    folder.parent.mkdir(parents=True)
    folder.symlink_to(usual.parent)
    (tmp_path / "nvidia/__init__.py").touch()
    assert Path(python(program)) == folder / usual.name
