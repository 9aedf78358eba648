"""Whether a clip's original is still there."""

from clips.models import Clip
from clips.storage import store


def is_intact(clip: Clip) -> bool:
    return store.sha256(clip.original_key) == clip.sha256


def has_original(clip: Clip) -> bool:
    """Without it, the published clip is the only copy, and nothing may replace or remove that."""
    return store.size(clip.original_key) == clip.size
