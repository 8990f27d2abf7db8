"""What the tests share. They run the `doppio` on the PATH, and the package that Python finds."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import doppio

SHARED = Path(os.environ.get("DOPPIO_SHARED_DIR", Path(__file__).parents[3] / "shared"))
os.environ["DOPPIO_MODEL_DIR"] = str(SHARED / "data/visqol/model")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not doppio.use_gpu():
        (pytest.fail if os.environ.get("DOPPIO_REQUIRE_GPU") == "1" else pytest.skip)("no GPU")


@pytest.fixture(scope="session")
def data():
    """The reference data."""
    if not (SHARED / "data").is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("no reference data")
    return SHARED / "data"


class Kind:
    """Moves NumPy arrays to a library and a device, and checks that results come from there."""

    def __init__(self, name):
        self.name = name
        self.library = pytest.importorskip(name.split("-")[0])

    def __call__(self, x):
        if self.name.startswith("torch"):
            return self.library.tensor(x, device=self.name.split("-")[1])
        return self.library.array(x)

    def back(self, x):
        like = self(np.zeros(1))
        assert type(x) is type(like) and getattr(x, "device", 0) == getattr(like, "device", 0)
        if self.name.startswith("torch"):
            return x.detach().cpu().numpy()
        return x.get() if self.name == "cupy" else x


@pytest.fixture(
    params=[
        "numpy",
        pytest.param("torch-cpu", marks=pytest.mark.heavy),
        pytest.param("torch-cuda", marks=pytest.mark.gpu),
        pytest.param("cupy", marks=pytest.mark.gpu),
    ]
)
def kind(request):
    return Kind(request.param)


@pytest.fixture
def rng():
    return np.random.default_rng(9)


@pytest.fixture
def python(tmp_path):
    """Runs a program in a new process, and gives what it printed."""

    def run(program, **environment):
        code = "import doppio, numpy as np\n" + textwrap.dedent(program)
        return subprocess.run(
            [sys.executable, "-c", code],
            cwd=tmp_path,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            text=True,
            timeout=60,
            check=True,
        ).stdout

    return run
