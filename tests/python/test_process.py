"""Signals, threads, forks and the choice of a device."""

import concurrent.futures
import subprocess
import sys

import pytest

import doppio

NOISE = "x = np.random.default_rng(0).normal(size=160000) / 9\n"
SPEECH = "use_speech_mode=True, use_lattice_model=False"

# Each would take minutes or more, on any device.
ENDLESS = {
    "seqdist": (
        "letters = np.random.default_rng(0).integers(65, 69, (300000, 200), 'i4')\n"
        "x = letters.view('U200').ravel().tolist()",
        "doppio.seqdist(x, metric='levenshtein', cutoff=60)",
    ),
    "visqol arrays": (NOISE, f"doppio.visqol(x, [x] * 200000, 16000, {SPEECH})"),
    "visqol paths": (
        NOISE + "import scipy.io.wavfile; scipy.io.wavfile.write('a.wav', 16000, x)",
        f"doppio.visqol('a.wav', ['a.wav'] * 200000, {SPEECH})",
    ),
    "sentences": (
        "x = doppio.Sentences([[0]] * 3000000, [1])",
        "doppio.nearest_sentences(x, 1, vectors=np.ones((1, 8)))",
    ),
    "train": (
        "x = {'feats': {'a': np.ones((9999, 4))}, 'targets': {'a': np.arange(9999) % 2}}",
        "doppio.train(exp_dir='exp', epochs=10000, minibatch_size=1, **x)",
    ),
    "a silent pipe": (
        "os.mkfifo('pipe'); held = os.open('pipe', os.O_RDWR)",
        "doppio.read_table('pipe')",
    ),
}


@pytest.mark.parametrize("name", ENDLESS)
def test_ctrl_c_ends_a_long_call(name, python):
    setup, call = ENDLESS[name]
    # The signal comes from another thread once the bindings are entered, so only if they let go of
    # the GIL.
    program = f"""
import os, signal, sys, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
{setup}
doppio.use_gpu()
main = threading.get_ident()
def interrupt():
    positions = [None]
    while positions[-1] not in positions[-2:-1]:
        threading.Event().wait(0.4)
        frame = sys._current_frames()[main]
        positions.append((frame.f_code, frame.f_lasti))
    signal.pthread_kill(main, signal.SIGINT)
threading.Thread(target=interrupt).start()
try:
    {call}
except KeyboardInterrupt:
    print(doppio.seqdist(['AB', 'AC']).nnz)
"""
    assert python(program) == "4\n"


def test_threads_get_what_one_does(rng):
    def work(x):
        sequences = [f"{value:.1f}" for value in x[:99]]
        parts = doppio.fbank(x), doppio.group_pnorm(x, 8), doppio.seqdist(sequences).data
        score = doppio.visqol(x, x[99:], 16000, use_speech_mode=True, use_lattice_model=False)
        return [part.tobytes() for part in parts], score.vnsim

    signals = rng.normal(size=(16, 32000))
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, signals)) == list(map(work, signals))


def test_a_forked_worker_does_not_hang(python):
    program = """
        import multiprocessing
        doppio.set_num_threads(4)
        x = np.random.default_rng(0).normal(size=(8, 160000))
        expected = doppio.fbank(x)
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(np.array_equal(pool.apply(doppio.fbank, [x]), expected), doppio.num_threads())
    """
    assert python(program) == "True 4\n"


def test_a_child_that_is_the_first_to_import_does_not_hang():
    program = """if True:
        import ctypes, os
        nothing = ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lambda _: None)
        ctypes.CDLL("libgomp.so.1").GOMP_parallel(nothing, None, 4, 0)  # As PyTorch would.
        if os.fork() == 0:
            import doppio, numpy as np, signal
            signal.alarm(40)
            doppio.set_num_threads(4)
            print(doppio.fbank(np.zeros((8, 160000))).shape)
        else:
            os.wait()
    """
    assert subprocess.check_output([sys.executable, "-c", program]) == b"(8, 998, 23)\n"


def test_with_no_gpu(python):
    program = """
        import sys
        try:
            doppio.use_gpu("yes")
        except doppio.Error as error:
            print(str(error).split(":")[0])
        print(doppio.use_gpu(), doppio.use_gpu(False), {"scipy", "torch"} & set(sys.modules))
    """
    expected = "a GPU is needed, but none can be used\nFalse False set()\n"
    assert python(program, CUDA_VISIBLE_DEVICES="") == expected
    with pytest.raises(ValueError, match="'maybe'"):
        doppio.use_gpu("maybe")


def test_a_thread_may_outlive_the_program(python):
    program = """
        import threading
        def work():
            while True:
                doppio.fbank(np.zeros(16000))
        threading.Thread(target=work, daemon=True).start()
        threading.Event().wait(0.2)
        print("done")
    """
    assert python(program) == "done\n"
