"""Files that many tests need are made by the first, and copied by the rest."""

import hashlib

from filelock import FileLock

# All the processes of one run of the tests share it. None turns this off.
folder = None


def made_once(path, inputs, make):
    """`inputs` are all the bytes on which the file that `make` writes at `path` depends."""
    if folder is None:
        make()
        return
    kept = folder / hashlib.sha1(b"".join(inputs)).hexdigest()
    with FileLock(f"{kept}.lock"):
        if kept.exists():
            path.write_bytes(kept.read_bytes())
        else:
            make()
            kept.write_bytes(path.read_bytes())
