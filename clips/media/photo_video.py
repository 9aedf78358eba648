"""Makes what is published of a burst: its photos, masked, and a video that moves gently in on each animal."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from clips.editing.boxes import WHOLE_FRAME, Box
from clips.editing.edit_list import EditList, ShownPhoto
from clips.errors import BadFootage
from clips.media import blurring, encoding, runner
from clips.media.converter import Converter, Size, rgb_as_bt709
from clips.media.frames import read_frames
from clips.media.probe import MediaInfo

VIDEO_PX = 1920
MOST_ZOOM, FADE_S = 1.15, 0.3


def published_photos(
    original: Path, media: MediaInfo, edit_list: EditList, first: int = 0
) -> Generator[tuple[ShownPhoto, np.ndarray], None, None]:
    """As upright RGB, with the blurs and the crop. `first` counts among those that are shown."""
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
    return encoding.even((width * scale, height * scale))


def frames(
    original: Path, media: MediaInfo, edit_list: EditList, skip: int = 0
) -> Generator[np.ndarray, None, None]:
    """BT.709 yuv420p, less the first `skip`."""
    assert media.photos
    count, size = round(media.photos.shown_s * media.frame_rate), video_size(media, edit_list)
    is_still, reformatter = media.photos.is_brief, VideoReformatter()
    fade_frames, (first, from_frame) = (
        0 if is_still else round(FADE_S * media.frame_rate),
        divmod(skip, count),
    )
    with closing(published_photos(original, media, edit_list, first)) as photos:
        zooms = (
            Zoom(
                picture,
                photo.animals.within(edit_list.crop or WHOLE_FRAME),
                size,
                1 if is_still else MOST_ZOOM,
            )
            for photo, picture in photos
        )
        for zoom, following in pairwise(chain(zooms, [None])):
            assert zoom
            for number in range(from_frame, count):
                picture = zoom.at(number / count)
                # The fade ends as the next photo's own time begins, so that a snapshot is of one photo.
                if following and (faded := number + 1 - (count - fade_frames)) > 0:
                    share = faded / (fade_frames + 1)
                    picture = cv2.addWeighted(picture, 1 - share, following.at(0), share, 0)
                yield rgb_as_bt709(picture, reformatter)
            from_frame = 0


@contextmanager
def encoder(
    media: MediaInfo, edit_list: EditList, path: Path, codec: dict[str, Any]
) -> Iterator[runner.Ffmpeg]:
    picture = encoding.raw_frames(video_size(media, edit_list), media.frame_rate)
    with encoding.writing(picture, media.frame_rate, path, codec) as running:
        yield running


class Zoom:
    """The animal's centre keeps its place on the screen, so boxes that were found in the photo still fit."""

    def __init__(self, picture: np.ndarray, animals: Box, size: Size, most: float) -> None:
        animals = shown if (shown := animals.shared(WHOLE_FRAME)).area else WHOLE_FRAME
        self._size, self._centre = size, np.array(animals.centre)
        # No further than keeps the animals in the picture. One at its edge may lose a little.
        room = np.minimum(self._centre, 1 - self._centre) / (self._centre - np.array(animals[:2]))
        self._most = float(np.clip(room.min(), 1 + (most - 1) / 3, most))
        self._spare = min(self._most, picture.shape[1] / size[0])
        source_size = round(size[0] * self._spare), round(size[1] * self._spare)
        self._picture = cv2.resize(picture, source_size, interpolation=cv2.INTER_AREA)

    def at(self, progress: float) -> np.ndarray:
        zoom = 1 + (self._most - 1) * progress**2 * (3 - 2 * progress)
        scale, (x, y) = zoom / self._spare, self._centre * self._size * (1 - zoom)
        matrix = np.array([[scale, 0, x], [0, scale, y]])
        return cv2.warpAffine(self._picture, matrix, self._size, borderMode=cv2.BORDER_REPLICATE)


def _masked(picture: np.ndarray, edit_list: EditList) -> np.ndarray:
    size = picture.shape[1], picture.shape[0]
    blurring.blur(picture, edit_list.blurred)
    left, top, width, height = encoding.crop_rectangle(edit_list.crop or WHOLE_FRAME, size)
    return picture[top : top + height, left : left + width]
