"""Small files beside the media that say what must stay hidden or kept. A restore cannot roll them back."""

import json
from pathlib import Path

from django.conf import settings

from clips.json_values import Value, from_json, to_json
from clips.storage import store
from clips.storage.scratch import scratch_folder


def write(name: str, value: object) -> None:
    with scratch_folder() as scratch:
        (file := scratch / "safeguards").touch(0o600)
        file.write_text(json.dumps(to_json(value)))
        store.put(f"{store.SAFEGUARDS}/{name}.json", file)


def read(name: str, kind: type[Value]) -> Value | None:
    """Raises ValueError for one that is damaged."""
    try:
        return from_json(kind, json.loads(store.read(f"{store.SAFEGUARDS}/{name}.json")))
    except FileNotFoundError:
        return None


def names_in(folder: str) -> list[str]:
    return [Path(file.key).stem for file in store.listing(f"{store.SAFEGUARDS}/{folder}")]


def restore_under_way() -> Path:
    """While this file exists, the database may be older than these files, and must not overwrite them."""
    return settings.HOME / "run" / "restoring"
