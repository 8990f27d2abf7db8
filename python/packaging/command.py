#!python
"""The `doppio` command of a wheel: becomes the real one, without importing the package."""

import importlib.util
import os
import signal
import sys

spec = importlib.util.find_spec("doppio")
for folder in (spec and spec.submodule_search_locations) or []:
    program = os.path.join(folder, "bin", "doppio")
    if os.path.exists(program):
        # Python ignores these, and the program would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        os.execv(program, sys.argv)
sys.exit(f"doppio: error: {sys.executable} does not find the package doppio; install it again")
