"""Turns decoded frames into pixels of one size, shape and colour space."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import ColorRange, Colorspace, Interpolation, VideoReformatter

from clips.editing.boxes import Box
from clips.media import blurring, tone_mapping
from clips.media.frames import Frame
from clips.media.probe import MediaInfo
from clips.media.sizes import Size

# Matrices by their number in a stream (ITU-T H.273). Untagged footage goes by its size, as in players.
MATRICES = {1: Colorspace.ITU709, 5: Colorspace.ITU601, 6: Colorspace.ITU601, 9: Colorspace.BT2020}
SAME_SHAPE = 0.03


def is_same_shape(first: Size, other: Size) -> bool:
    return math.isclose(first[0] / first[1], other[0] / other[1], rel_tol=SAME_SHAPE)


def rgb_as_bt709(rgb: np.ndarray, reformatter: VideoReformatter | None = None) -> np.ndarray:
    """As yuv420p. For many pictures of one size, pass the same reformatter."""
    picture = VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")
    return _convert(reformatter or VideoReformatter(), picture, (picture.width, picture.height), "yuv420p")


class Converter:
    """For one file. Keep one for each size, as setting up a conversion is slow."""

    def __init__(self, info: MediaInfo, hidden: Sequence[Box] = ()) -> None:
        """`hidden` is blurred here in any frame that gets bars, since the encoder's mask would miss it."""
        self._hidden = hidden
        self._orientation, self._stored_size = info.orientation, info.stored_size
        self._to_rgb, self._to_yuv = VideoReformatter(), VideoReformatter()

    def upright_rgb(self, frame: Frame, size: Size) -> np.ndarray:
        stored_size = (size[1], size[0]) if self._orientation.quarter_turns % 2 else size
        return self._orientation.upright(self._rgb(frame.picture, stored_size))

    def bt709(self, frame: Frame, stored_size: Size) -> np.ndarray:
        """Limited-range BT.709 yuv420p, turned as it is stored."""
        picture = frame.picture
        if picture.color_trc in tone_mapping.NITS or self._fitted(picture, stored_size) != stored_size:
            return rgb_as_bt709(self._rgb(picture, stored_size), self._to_yuv)
        return _convert(self._to_yuv, picture, stored_size, "yuv420p")

    def _rgb(self, picture: VideoFrame, size: Size) -> np.ndarray:
        fitted = self._fitted(picture, size)
        if picture.color_trc in tone_mapping.NITS:
            rgb = tone_mapping.to_sdr(_convert(self._to_rgb, picture, fitted, "rgb48le"), picture.color_trc)
        else:
            rgb = _convert(self._to_rgb, picture, fitted, "rgb24")
        if fitted == size:
            return rgb
        flipped, turns = self._orientation
        blurring.blur(np.rot90(np.flipud(rgb) if flipped else rgb, turns), self._hidden)
        across, down = size[0] - fitted[0], size[1] - fitted[1]
        bars = down // 2, down - down // 2, across // 2, across - across // 2
        return cv2.copyMakeBorder(rgb, *bars, cv2.BORDER_CONSTANT)

    def _fitted(self, picture: VideoFrame, size: Size) -> Size:
        """Some cameras change the picture's shape at dusk. It then gets black bars, and is not stretched."""
        if is_same_shape((picture.width, picture.height), self._stored_size):
            return size
        wider_by = picture.width / picture.height * self._stored_size[1] / self._stored_size[0]
        return max(2, round(size[0] * min(1, wider_by))), max(2, round(size[1] / max(1, wider_by)))


def _convert(reformatter: VideoReformatter, picture: VideoFrame, size: Size, pixels: str) -> np.ndarray:
    is_hd = min(picture.width, picture.height) >= 720 or picture.format.is_rgb
    is_full = picture.color_range == ColorRange.JPEG or picture.format.name.startswith(("yuvj", "rgb"))
    converted = reformatter.reformat(
        picture,
        *size,
        format=pixels,
        src_colorspace=MATRICES.get(picture.colorspace, Colorspace.ITU709 if is_hd else Colorspace.ITU601),
        dst_colorspace=Colorspace.ITU709,
        src_color_range=ColorRange.JPEG if is_full else ColorRange.MPEG,
        dst_color_range=ColorRange.MPEG if pixels == "yuv420p" else ColorRange.JPEG,
        interpolation=Interpolation.AREA if size[0] < picture.width else Interpolation.BICUBIC,
    )
    return np.ascontiguousarray(converted.to_ndarray())
