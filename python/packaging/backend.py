"""scikit-build-core's build backend, with auditwheel to put the libraries into the wheel."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from scikit_build_core import build
from scikit_build_core.build import *  # noqa: F403


def build_wheel(  # type: ignore[no-redef, unused-ignore]
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        bare = Path(scratch, build.build_wheel(scratch, config_settings, metadata_directory))
        whole = Path(scratch, "whole")
        # MPI must be the launcher's own.
        repair = ["auditwheel", "repair", "--exclude", "libmpi*", "--wheel-dir", str(whole)]
        subprocess.run([sys.executable, "-m", *repair, bare], check=True)
        (wheel,) = whole.iterdir()
        Path(wheel_directory).mkdir(parents=True, exist_ok=True)
        shutil.copy(wheel, wheel_directory)
        return wheel.name
