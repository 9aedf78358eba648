"""Turns any text into a vector at once, as the model stays loaded in a process of its own."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from django.utils.module_loading import import_string

from clips.child_processes import ending_with_parent
from clips.errors import ModelUnavailable


@contextmanager
def running(backend: str, folder: Path) -> Iterator[Callable[[str], np.ndarray]]:
    def embed(text: str) -> np.ndarray:
        assert process.stdin
        assert process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(f"{json.dumps(text)}\n".encode())
        if not (answer := process.stdout.readline()):
            raise ModelUnavailable("The model that reads descriptions has stopped.")
        return np.array(json.loads(answer), np.float32)

    command = ending_with_parent([sys.executable, "-P", "-m", __name__, backend, str(folder)])
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield embed
        finally:
            process.kill()


def serve(backend: str, folder: Path) -> None:
    os.environ.setdefault("OMP_WAIT_POLICY", "passive")  # spinning threads would take the cores from the rest
    import torch

    # Whatever a library prints must not pass for an answer.
    answers, sys.stdout = sys.stdout, sys.stderr
    encode, _ = import_string(backend).text_encoder(folder)
    for line in sys.stdin:
        with torch.inference_mode():
            (vector,) = encode([json.loads(line)]).numpy()
        print(json.dumps((vector / np.linalg.norm(vector)).tolist()), file=answers, flush=True)


if __name__ == "__main__":
    serve(sys.argv[1], Path(sys.argv[2]))
