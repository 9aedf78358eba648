"""What a file shows of the camera that made it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av

from clips.errors import BadFootage
from clips.media import photos
from clips.media.probe import open_untrusted

MAKE_TAGS = ("make", "model", "com.apple.quicktime.make", "com.apple.quicktime.model")


@dataclass(frozen=True)
class Device:
    """A field is empty if the file does not give it."""

    is_photo: bool
    make: str = ""
    serial: str = ""
    size: str = ""

    def differs_from(self, other: "Device") -> bool:
        """A photo and a video are compared by serial number alone, as one camera tags them differently."""
        pairs = [(self.serial, other.serial)]
        if self.is_photo == other.is_photo:
            pairs += [(self.make, other.make), (self.size, other.size)]
        return any(own and theirs and own != theirs for own, theirs in pairs)


def of(path: Path) -> Device:
    """It reads only the headers."""
    is_photo = photos.is_photo(path)
    with suppress(BadFootage, av.FFmpegError):
        if is_photo:
            exif = photos.exif_of(path)
            return Device(True, exif.make, exif.serial, _in_words(*photos.stored_size(path)))
        with open_untrusted(path) as container:
            tags = {name.lower(): text for name, text in container.metadata.items()}
            make = " ".join(tags[name] for name in MAKE_TAGS if name in tags)
            for stream in container.streams.video:
                if stream.codec_context:
                    return Device(False, make[:80], size=_in_words(stream.width, stream.height))
    return Device(is_photo)


def _in_words(width: int, height: int) -> str:
    return f"{max(width, height)}x{min(width, height)}" if width and height else ""
