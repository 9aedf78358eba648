"""The folder that holds all state, and the variables that go with it. Settings are built from these."""

import hashlib
import os
import secrets
import socket
import tempfile
from pathlib import Path

from dotenv import dotenv_values, set_key, unset_key

LONGEST_SOCKET_PATH = 100
PATHS = ("WILDLIFE_MEDIA_ROOT", "WILDLIFE_MODELS_DIR", "WILDLIFE_CARD_ROOT")
# With these, two homes could share something.
SHARING = (
    "WILDLIFE_MEDIA_ROOT",
    "WILDLIFE_DATABASE_URL",
    "WILDLIFE_REDIS_URL",
    "WILDLIFE_STORAGE_URL",
    "WILDLIFE_RTMP_URL",
)


def location() -> Path:
    return Path(os.environ.get("WILDLIFE_HOME") or "~/wildlife-data").expanduser().resolve()


def variables() -> dict[str, str]:
    """The process's own, over those in the home's `.env`, where a relative path is inside the home."""
    found = {}
    saved = dotenv_values(location() / ".env", encoding="utf-8-sig")
    for folder, given in ((location(), saved), (Path(), os.environ)):
        for name, value in ((name.upper(), value) for name, value in given.items()):
            if name.startswith("WILDLIFE_") and value:
                found[name] = str((folder / Path(value).expanduser()).resolve()) if name in PATHS else value
    return found | {"WILDLIFE_HOME": str(location())}


def save(**settings: str) -> None:
    """To `.env`, all or none."""
    saved, draft = location() / ".env", location() / ".env.new"
    draft.touch(0o600)
    draft.write_bytes(saved.read_bytes() if saved.exists() else b"")
    for name, value in settings.items():
        set_key(draft, name, value)
    draft.replace(saved)


def forget(name: str) -> None:
    """Takes it out of `.env`, however it is spelt there."""
    for spelling in dotenv_values(location() / ".env"):
        if spelling.lstrip("\ufeff").upper() == name:
            unset_key(location() / ".env", spelling)


def switch_to_demo() -> None:
    """Point this process and its children at the demo's home, without the variables in SHARING."""
    os.environ.update(variables())
    for name in SHARING:
        os.environ.pop(name, None)
    os.environ.update(WILDLIFE_HOME=f"{location()}-demo", WILDLIFE_DEMO="1")


def create() -> None:
    location().mkdir(mode=0o700, parents=True, exist_ok=True)
    (location() / "run").mkdir(mode=0o700, exist_ok=True)
    for name in ("secret-key", "machine-id"):
        if not _text_of(name):
            with tempfile.NamedTemporaryFile("w", dir=location(), delete=False) as file:
                file.write(secrets.token_urlsafe(50))
            Path(file.name).replace(location() / name)


def about_damaged_database(detail: str) -> str:
    return (
        f"The database in {location()} is damaged ({' '.join(detail.split())}). "
        f"Put a backup back with `wildlife restore FILE`; they are in {location() / 'backups'}."
    )


def secret_key() -> str:
    return _text_of("secret-key")


def socket_of(service: str) -> Path:
    path = location() / "run" / f"{service}.sock"
    if len(os.fsencode(path)) <= LONGEST_SOCKET_PATH and not set('?#%"') & set(str(path)):
        return path
    return Path("/tmp", _private_name(), path.name)


def cookie_name() -> str:
    """Browsers share cookies between ports, and two homes may run on one machine."""
    return f"session-{_tag()}"


def machine_name() -> str:
    """Two homes on one computer are two machines, and so are two computers with one name."""
    return f"{socket.gethostname()}-{_tag(_text_of('machine-id'))}"


def preview_folder() -> Path:
    """In memory where that can be had: the preview would write 65 GB a day to a disk."""
    memory = Path("/dev/shm")
    return memory / _private_name() if os.access(memory, os.W_OK) else location() / "run" / "preview"


def _private_name() -> str:
    """For this home's things in a folder that all users share. Nobody else can guess it."""
    return f"wildlife-{hashlib.sha256(os.fsencode(location()) + secret_key().encode()).hexdigest()[:16]}"


def _tag(salt: str = "") -> str:
    return hashlib.sha256(os.fsencode(location()) + salt.encode()).hexdigest()[:8]


def _text_of(name: str) -> str:
    return (location() / name).read_text() if (location() / name).exists() else ""
