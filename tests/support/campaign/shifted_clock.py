"""A time of day of their own for the programs that a campaign starts. This machine's is not touched."""

import os
import struct
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch


@contextmanager
def shifted_clock():
    """Yields a function that sets the shift, in seconds, for all programs that are started in the block."""

    def shift(seconds):
        os.pwrite(file.fileno(), struct.pack("q", seconds), 0)

    with tempfile.TemporaryDirectory() as name, Path(name, "shift").open("wb") as file:
        Path(name).chmod(0o755)  # PostgreSQL runs as another user
        library, source = f"{name}/shifted_clock.so", Path(__file__).with_suffix(".c")
        subprocess.run(["cc", "-shared", "-fPIC", "-O2", "-o", library, source], check=True)
        shift(0)
        with patch.dict(os.environ, LD_PRELOAD=library, CLOCK_SHIFT=file.name):
            yield shift
