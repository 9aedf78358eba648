"""Makes what is published of a burst: its photos, masked, and a video that moves gently in on each animal."""

from collections.abc import Generator
from contextlib import closing
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.edit_list import EditList, ShownPhoto
from clips.errors import BadFootage
from clips.media import blurring, encoding, hardware
from clips.media.converter import Converter, rgb_as_bt709
from clips.media.frames import read_frames
from clips.media.probe import MediaInfo
from clips.media.sizes import Size, even

VIDEO_PX = 1920
MOST_ZOOM, FADE_S = 1.15, 0.3
# A slow zoom needs little search for motion. This takes a third less time, for the same quality.
X264_FOR_ZOOMS = {"preset": "superfast", "x264-params": "mbtree=1:rc-lookahead=10"}


def published_photos(
    original: Path, media: MediaInfo, edit_list: EditList, first: int = 0
) -> Generator[tuple[ShownPhoto, np.ndarray], None, None]:
    """The photos that are shown, from number `first` on, as upright RGB with the blurs and the crop."""
    assert media.photos
    wanted = {media.photos.span_of(photo.index): photo for photo in edit_list.photos[first:]}
    size, converter = encoding.published_size(media, edit_list.max_width), Converter(media, edit_list.hidden)
    with closing(read_frames(original, media, min(wanted).start)) as frames:
        for frame in frames:
            if shown := wanted.pop(frame.span, None):
                yield shown, _masked(converter.upright_rgb(frame, size).copy(), edit_list)
            if not wanted:
                return
    raise BadFootage("One of its photos can no longer be decoded.")


def video_size(media: MediaInfo, edit_list: EditList) -> Size:
    size = encoding.published_size(media, edit_list.max_width)
    _, _, width, height = encoding.crop_rectangle(edit_list.crop or WHOLE_FRAME, size)
    scale = min(1, VIDEO_PX / max(width, height))
    return even((width * scale, height * scale))


def frames(
    original: Path, media: MediaInfo, edit_list: EditList, skip: int = 0
) -> Generator[np.ndarray, None, None]:
    """BT.709 yuv420p, less the first `skip`."""
    assert media.photos
    count, size = round(media.photos.shown_s * media.frame_rate), video_size(media, edit_list)
    most_zoom = 1 if media.photos.is_brief else MOST_ZOOM
    fade_frames = 0 if media.photos.is_brief else round(FADE_S * media.frame_rate)
    first, from_frame = divmod(skip, count)
    window = edit_list.crop or WHOLE_FRAME
    with closing(published_photos(original, media, edit_list, first)) as photos:
        zooms = (Zoom(picture, photo.animals.within(window), size, most_zoom) for photo, picture in photos)
        for zoom, following in pairwise(chain(zooms, [None])):
            assert zoom
            for number in range(from_frame, count):
                picture = zoom.at(number / count)
                # The fade ends as the next photo's own time begins, so that a snapshot is of one photo.
                if following and (faded := number + 1 - (count - fade_frames)) > 0:
                    share = faded / (fade_frames + 1)
                    picture = cv2.addWeighted(picture, 1 - share, following.start, share, 0)
                yield picture
            from_frame = 0


def encoder(media: MediaInfo, edit_list: EditList, path: Path, codec: dict[str, Any]) -> encoding.Encoder:
    picture = encoding.raw_frames(video_size(media, edit_list), media.frame_rate)
    quicker = X264_FOR_ZOOMS if codec["vcodec"] == hardware.X264["vcodec"] else {}
    return encoding.encoder_of(picture, media.frame_rate, path, codec | quicker)


class Zoom:
    """The animal's centre keeps its place on the screen, so boxes that were found in the photo still fit.

    The photo is converted to yuv420p once and its planes are zoomed, which costs half as much as zooming RGB.
    """

    def __init__(self, picture: np.ndarray, animals: Box, size: Size, most: float) -> None:
        animals = shown if (shown := animals.shared(WHOLE_FRAME)).area else WHOLE_FRAME
        self._size, self._centre = size, np.array(animals.centre)
        # It zooms no further than keeps the animals in the picture. One at the edge may lose a little.
        room = np.minimum(self._centre, 1 - self._centre) / (self._centre - np.array(animals[:2]))
        self._most = float(np.clip(room.min(), 1 + (most - 1) / 3, most))
        detail = min(self._most, picture.shape[1] / size[0])
        width, height = even((size[0] * detail + 0.5, size[1] * detail + 0.5))
        yuv = rgb_as_bt709(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA))
        self._luma, self._chroma = yuv[:height], yuv[height:].reshape(2, height // 2, width // 2)
        self.start = self._frame(1)

    def at(self, progress: float) -> np.ndarray:
        zoom = 1 + (self._most - 1) * progress**2 * (3 - 2 * progress)
        return self.start if zoom == 1 else self._frame(zoom)

    def _frame(self, zoom: float) -> np.ndarray:
        half = self._size[0] // 2, self._size[1] // 2
        luma = self._plane(self._luma, self._size, zoom, cv2.INTER_LINEAR)
        # The colour planes have half the resolution, so linear interpolation would soften them.
        chroma = (self._plane(plane, half, zoom, cv2.INTER_CUBIC) for plane in self._chroma)
        return np.concatenate([luma, *chroma], axis=None)

    def _plane(self, plane: np.ndarray, size: Size, zoom: float, method: int) -> np.ndarray:
        across, down = zoom * np.divide(size, plane.shape[::-1])
        left, top = self._centre * size * (1 - zoom)
        matrix = np.array([[across, 0, left], [0, down, top]])
        return cv2.warpAffine(plane, matrix, size, flags=method, borderMode=cv2.BORDER_REPLICATE)


def _masked(picture: np.ndarray, edit_list: EditList) -> np.ndarray:
    size = picture.shape[1], picture.shape[0]
    blurring.blur(picture, edit_list.blurred)
    left, top, width, height = encoding.crop_rectangle(edit_list.crop or WHOLE_FRAME, size)
    return picture[top : top + height, left : left + width]
