import numpy as np
import pytest

from clips.media import stills
from clips.media.frames import read_frames
from clips.media.probe import probe
from tests.support.footage import ANIMAL, PERSON, ffmpeg, frames_of, mask, scene, shows, write_video
from tests.support.photos import painted

ANNEX_B = ["-bsf:v", "h264_mp4toannexb"]
B_FRAMES = ["-preset", "veryfast", "-bf", "3"]


@pytest.mark.parametrize("container", ["h264", "vob", "flv"])
def test_a_person_is_cut_to_the_frame_with_no_timestamps_or_few(driver, tmp_path, container):
    driver.tune(person_buffer_s=0.5, person_bridge_s=0, min_detections=1)
    video = scene(tmp_path / "a.mkv", 6, (ANIMAL, 0, 6), (PERSON, 0, 1), (PERSON, 5.5, 6), options=B_FRAMES)
    ffmpeg(
        "-i",
        video,
        "-c",
        "copy",
        *([] if container == "flv" else ANNEX_B),
        "-f",
        container,
        path := tmp_path / "a.mp4",
    )
    assert [round(frame.span.start, 1) for frame in read_frames(path, probe(path))] == [
        n / 10 for n in range(60)
    ]
    report = driver.process(path)
    assert (report["kept"], shows(frames_of(report["video"]), PERSON).any()) == ([[1.5, 5]], False)


def test_a_change_of_shape_keeps_true_proportions(driver, tmp_path):
    parts = [
        write_video(tmp_path / f"{width}.h264", [painted(ANIMAL, size=(width, 96))] * 20)
        for width in (160, 96)
    ]
    (path := tmp_path / "a.h264").write_bytes(b"".join(part.read_bytes() for part in parts))
    for frame in frames_of(driver.process(path)["video"])[[0, -1]]:
        rows, columns = mask(frame, ANIMAL).nonzero()
        assert np.ptp(columns) == pytest.approx(np.ptp(rows), abs=2)


@pytest.mark.parametrize("transfer", ["arib-std-b67", "smpte2084"])
def test_hdr_is_tone_mapped(tmp_path, transfer):
    tags = ["-colorspace", "bt709", "-color_primaries", "bt709", "-color_trc", "bt709"]
    plain = write_video(
        tmp_path / "a.mp4", [np.full((96, 160, 3), (192, 48, 48), np.uint8)] * 2, options=tags
    )
    to_hdr = f"zscale=t=linear:npl=203,format=gbrpf32le,zscale=p=bt2020:t={transfer}:m=bt2020nc:r=tv:npl=203"
    tags = ["-colorspace", "bt2020nc", "-color_primaries", "bt2020", "-color_trc", transfer]
    ffmpeg("-i", plain, "-vf", to_hdr, "-pix_fmt", "yuv420p10le", *tags, hdr := tmp_path / "b.mp4")
    expected, found = (stills.of_original(path, probe(path), 0, 160)[40, 40] for path in (plain, hdr))
    assert found.tolist() == pytest.approx(expected.tolist(), abs=8)


def test_an_avchd_camcorders_time_is_in_its_picture_stream(tmp_path):
    message = "17ee8c60-f84d-11d9-8cd6-0800200c9a66+MDPM\x02\x18\x2a\x20\x26\x06\x19\x01\x12\x30\x05"
    path = scene(tmp_path / "00001.mts", 1, options=["-bsf:v", f"h264_metadata=sei_user_data={message}"])
    assert probe(path).created == "2026-06-01T12:30:05"
