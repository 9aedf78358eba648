"""Where files are kept, and where cards are looked for."""

import getpass
from pathlib import Path

from wildlife_site import addresses, home
from wildlife_site.settings.environment import env, env_number, env_path

HOME = home.location()
MACHINE = home.machine_name()
MEDIA_ROOT = env_path("WILDLIFE_MEDIA_ROOT") or HOME / "media"
COMPILATIONS_DIR = (env_path("WILDLIFE_MEDIA_ROOT") or HOME) / "compilations"
# With a bucket, the media folder holds only this machine's cache and its working files.
STORAGE = addresses.storage(env["WILDLIFE_STORAGE_URL"]) if "WILDLIFE_STORAGE_URL" in env else None
CACHE_BYTES = env_number("WILDLIFE_CACHE_GB", 10) * 10**9
FILLER_DIR = HOME / "filler"
PREVIEW_DIR = home.preview_folder()
# udisks uses the first on Debian and Ubuntu, and the second elsewhere.
_udisks = [Path(folder, getpass.getuser()) for folder in ("/media", "/run/media")]
CARD_ROOTS = [_card_root] if (_card_root := env_path("WILDLIFE_CARD_ROOT")) else _udisks
SYS_BLOCK = Path("/sys/class/block")
