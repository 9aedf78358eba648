"""Descriptions as vectors, averaged over templates. They are slow to make, so they are kept on disk.

SigLIP 2's vectors for our own descriptions and species come with the program, as reading them would be most
of a set-up. New ones are made by a process of its own, which takes torch's memory with it when it ends.
"""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from django.utils.module_loading import import_string
from filelock import FileLock

from clips.fingerprints import fingerprint
from clips.inference.backends.helper_process import run_python


def shipped_for(folder: Path) -> Path:
    """The folder's name holds the weights' hashes, so other weights never get these vectors."""
    return Path(__file__).with_name("texts") / f"{folder.name}.npz"


class TextCache:
    def __init__(self, backend: str, folder: Path, templates: Sequence[str]) -> None:
        self._backend, self._folder, self._templates = backend, folder, templates
        self._vectors: dict[str, np.ndarray] = {}

    def vectors_for(self, texts: Sequence[str]) -> np.ndarray:
        """Scaled so that the product with a picture's embedding is a logit."""
        if self._unread(texts) and (path := shipped_for(self._folder)).exists():
            with np.load(path) as shipped:
                names = {text: self._path_of(text).stem for text in self._unread(texts)}
                self._vectors |= {text: shipped[name] for text, name in names.items() if name in shipped}
        if unread := self._unread(texts):
            self._make_missing(unread)
            self._vectors |= {text: np.load(self._path_of(text)) for text in unread}
        return np.array([self._vectors[text] for text in texts])

    def _unread(self, texts: Sequence[str]) -> list[str]:
        return [text for text in texts if text not in self._vectors]

    def _make_missing(self, texts: Sequence[str]) -> None:
        with FileLock(self._folder / "texts.lock"):
            if missing := [text for text in texts if not self._path_of(text).exists()]:
                orders = {str(self._path_of(text)): self._prompts_for(text) for text in missing}
                arguments = "-P", "-m", __name__, self._backend, str(self._folder)
                run_python("reading its descriptions", *arguments, stdin=json.dumps(orders))

    def _prompts_for(self, text: str) -> list[str]:
        return [template.format(text) for template in self._templates]

    def _path_of(self, text: str) -> Path:
        name = fingerprint(self._prompts_for(text))[:32]
        return self._folder / "texts" / f"{name}.npy"


def make(backend: str, folder: Path, prompts_by_path: dict[str, list[str]]) -> None:
    import torch

    encode, scale = import_string(backend).text_encoder(folder)
    (folder / "texts").mkdir(exist_ok=True)
    unfinished = folder / "texts" / "unfinished.npy"
    for path, prompts in prompts_by_path.items():
        with torch.inference_mode():
            vectors = encode(prompts).numpy()
        mean = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).mean(axis=0)
        np.save(unfinished, mean * scale / np.linalg.norm(mean))
        unfinished.replace(path)


if __name__ == "__main__":
    make(sys.argv[1], Path(sys.argv[2]), json.load(sys.stdin))
