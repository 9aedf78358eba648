"""Has SigLIP 2 read our descriptions and species afresh, and saves the vectors that come with the program.

Run it after changing its weights, `descriptions.py` or many species. Whatever the file lacks is read on each
user's machine instead, at about a second a text.

usage: .venv/bin/wildlife shell -c "from scripts.text_vectors import main; main()"
"""

import shutil

import numpy as np

from clips.inference import cache, catalogue, samples
from clips.inference.backends.text_cache import shipped_for
from clips.inference.protocols import Candidate
from species.taxonomy.tree import shipped


def main() -> None:
    cache.prepare(catalogue.SIGLIP_2)
    folder = cache.folder_of(catalogue.SIGLIP_2)
    for earlier in shipped_for(folder).parent.glob("*.npz"):
        earlier.unlink()
    shutil.rmtree(folder / "texts", ignore_errors=True)

    model = cache.load(catalogue.SIGLIP_2)
    names = [Candidate(taxon.name, taxon.scientific_name) for taxon in shipped().values()]
    model.look_at([samples.cat()])
    model.classify([samples.cat()], names)
    vectors = {file.stem: np.load(file) for file in sorted((folder / "texts").iterdir())}
    np.savez(shipped_for(folder), allow_pickle=False, **vectors)
