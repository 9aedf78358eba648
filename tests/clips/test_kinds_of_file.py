"""Whatever a camera wrote is taken, or is named with the reason why not."""

import io
import zipfile
from pathlib import PurePath

import pytest
from django.core.management import CommandError, call_command

from clips.corrections import masks
from clips.editing.boxes import Box
from clips.models import Arrival, Camera, Clip, Mask, Photo
from clips.sources import kinds, receiving, zips
from clips.sources.camera_folders import camera_for, name_in
from clips.sources.inbox import InboxWatcher
from tests.support.footage import ANIMAL, frames_of, patch, scene, write_video
from tests.support.photos import painted, photo
from wildlife_site.ops.processing.batch import Batch, PassedOver, find

BLUR, CROP = (Mask.Kind.BLUR, Box(0, 0, 0.2, 0.2)), (Mask.Kind.CROP, Box(0, 0, 1, 0.9))


@pytest.fixture
def card(tmp_path):
    folder = tmp_path / "card"
    for seed, name in enumerate(["GX010042.MP4", "GL010042.LRV", "GL010043.LRV", "video.dat", "video.jpg"]):
        scene(folder / "a.mp4", 1, seed=seed).rename(folder / name)
    for hour, name in enumerate(
        ["IMG_1.JPG", "IMG_1_small.JPG", "THUMB/IMG_1.JPG", "GX010042.JPG", "GX010042.THM", "photo.mp4"]
    ):
        size = (640, 384) if name == "IMG_1.JPG" else (160, 96)
        photo(folder / PurePath(name).with_name("a.jpg"), 3600 * hour, size=size).rename(folder / name)
    for name in ("notes.txt", "types.ts", "RAW.DNG", ".hidden.mp4", "._IMG_1.JPG", ".DS_Store"):
        (folder / name).write_text(name)
    (folder / "list.m3u8").write_text(
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{folder}/GX010042.MP4\n"
    )
    return folder


def outcomes():
    found = {}
    for arrival in Arrival.objects.order_by("source"):
        found.setdefault(arrival.outcome, []).append(arrival.source.rpartition("card/")[2])
    return found


def test_a_card_names_all_that_it_leaves_and_says_not_to_format(area, card):
    with pytest.raises(
        CommandError, match=r"RAW.DNG is left on the card.* Do not format the card.*notes.txt"
    ):
        call_command("import_card", str(card), "--delete", stderr=(named := io.StringIO()))
    assert outcomes() == {
        "taken": ["GL010043.LRV", "GX010042.MP4", "IMG_1.JPG", "photo.mp4", "video.dat", "video.jpg"],
        "skipped": [
            "GL010042.LRV",
            "GX010042.JPG",
            "GX010042.THM",
            "IMG_1_small.JPG",
            "THUMB/IMG_1.JPG",
            "list.m3u8",
            "notes.txt",
        ],
        "unsupported": [".hidden.mp4", "RAW.DNG", "types.ts"],
    }
    assert sorted(Photo.objects.values_list("name", flat=True)) == ["IMG_1.JPG", "photo.mp4"]
    for outcome, names in outcomes().items():
        assert {((card / name).exists(), f"card/{name} is" in named.getvalue()) for name in names} == {
            (outcome != "taken",) * 2
        }


def test_process_names_all_that_it_leaves(area, card):
    notes = []
    assert (len(list(find([card], PassedOver(notes.append)))), len(notes)) == (6, 10)
    assert f"{card}/notes.txt is not taken. It is not a video or a photo of a kind that can be read." in notes


@pytest.mark.parametrize(
    ("path", "camera"),
    [
        ("feeder/2026-06-01/a.mp4", "feeder"),
        ("2026-06-01/17/feeder/30.05.mp4", "feeder"),
        ("2026/06/01/door/a.mp4", "door"),
        ("01-06-2026/videos/a.mp4", ""),
        ("2026Y06M01D12H/30M05S55.mp4", ""),
        ("20260601/12/30.mp4", ""),
        ("2026-06-01/DCIM/Movie/a.mp4", ""),
        ("PRIVATE/AVCHD/BDMV/STREAM/1.MTS", ""),
        ("12/a.mp4", "12"),
        ("2019/DCIM/a.mp4", "2019"),
    ],
)
def test_which_folder_names_the_camera(path, camera):
    assert name_in(PurePath(path)) == camera


def test_a_camera_that_is_split_off_inherits_its_blurs_and_crop_once(area):
    masks.redraw(area.camera(), [], [BLUR, CROP, (Mask.Kind.IGNORE, Box(0, 0, 1, 1))])
    assert masks.drawn_on(camera_for(PurePath("pond/a.mp4"), area)) == []
    feeder = camera_for(path := PurePath("2026-06-01/17/feeder/30.05.mp4"), area)
    assert masks.drawn_on(feeder) == [BLUR, CROP]
    masks.redraw(feeder, [BLUR, CROP], [CROP])
    assert masks.drawn_on(camera_for(path, area)) == [CROP]


def test_two_spellings_of_a_name_are_one_camera_with_the_blurs_of_both(area):
    first, second = (Camera.objects.create(area=area, name=name) for name in ("F\xf6hre", "Fo\u0308hre"))
    masks.redraw(second, [], [BLUR])
    assert {camera_for(PurePath(report.name, "a.mp4"), area) for report in (first, second)} == {first}
    assert masks.drawn_on(first) == [BLUR]


def zipped(path, members, method=zipfile.ZIP_DEFLATED):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_a_zip_file_leaves_its_inbox_only_if_all_of_it_is_stored(area, tmp_path):
    picture, video = photo(tmp_path / "a.jpg", 0).read_bytes(), scene(tmp_path / "a.mp4", 1).read_bytes()
    members = {
        "export/feeder/a.jpg": picture,
        "export/door/../../b.mp4": video,
        "__MACOSX/._a.jpg": b"litter",
    }
    whole = zipped(area.inbox_path / "cloud.zip", members)
    partly = zipped(
        area.inbox_path / "more.zip", {"a.jpg": picture, "inner.zip": whole.read_bytes(), "a.csv": b"x"}
    )
    now = [0]
    watcher = InboxWatcher(area.pk, clock=lambda: now[0])
    for now[0] in (0, 10, 20):
        watcher.look()
    assert sorted(Clip.objects.values_list("camera__name", "name")) == [
        ("door", "b.mp4"),
        ("feeder", "a.jpg"),
    ]
    assert (whole.exists(), partly.exists()) == (False, True)
    members = Arrival.objects.get(source=str(partly)).members.order_by("source")
    assert [member.outcome for member in members] == ["skipped", "duplicate", "unsupported"]


def test_process_reports_each_member_and_a_damaged_one_stops_no_other(area, tmp_path):
    members = {"1.jpg": b"a" * 50, "2.jpg": photo(tmp_path / "a.jpg", 0).read_bytes()}
    path = zipped(tmp_path / "a.zip", members, zipfile.ZIP_STORED)
    path.write_bytes(path.read_bytes().replace(b"a" * 50, b"b" * 50))
    batch = Batch(list(find([path], PassedOver(print))), area, "", PassedOver(print))
    batch.take(batch.offered[0])
    assert [
        (report["source"], report["status"], report["reason"])
        for report in (item.report() for item in batch.items)
    ] == [
        (f"{path}/1.jpg", "failed", "It is damaged within the zip file."),
        (f"{path}/2.jpg", "processing", None),
    ]


@pytest.mark.parametrize(
    ("members", "words"),
    [({"a.mp4": bytes(10**6)}, "unpacks to 1"), (dict.fromkeys("abc", b""), "holds 3 files")],
)
def test_a_zip_file_past_a_limit_is_not_unpacked(area, tmp_path, monkeypatch, members, words):
    monkeypatch.setattr(zips, "MOST_FILES", 2)
    monkeypatch.setattr(zips, "ANY_GROWTH_UP_TO_BYTES", 1000)
    arrival = receiving.receive(zipped(tmp_path / "a.zip", members), area.camera, area)
    assert (arrival.outcome, words in arrival.reason, arrival.members.count()) == ("refused", True, 0)


@pytest.mark.parametrize(
    ("name", "twin", "twin_bytes"),
    [
        ("deer_s.jpg", "deer.jpg", 5000),
        ("GL010042.LRV", "GX010042.MP4", 0),
        ("THUMB/7.JPG", "", 0),
        ("9_thumb.jpg", "", 0),
    ],
)
def test_a_file_that_is_only_named_like_a_small_copy_is_taken(tmp_path, name, twin, twin_bytes):
    file = photo(tmp_path / "a.jpg", 0, size=(1280, 720))
    assert kinds.judge(file, PurePath(name), lambda other: twin_bytes * (other == twin)) == kinds.Kind.PHOTO


def test_a_zip_file_is_kept_for_footage_in_a_hidden_folder_and_its_kinds_are_one_camera(area, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "export.zip", "w") as archive:
        for at_s, name in enumerate(("Photos/1.jpg", "Videos/2.jpg", ".originals/3.jpg")):
            archive.write(photo(tmp_path / "a.jpg", at_s), name)
    arrival = receiving.receive(path, area.camera, area)
    assert (arrival.is_stored, arrival.members.count(), area.cameras.count()) == (False, 3, 1)


@pytest.mark.parametrize(
    ("sizes", "mask", "secret"),
    [
        ([(320, 180), (240, 180)], (Mask.Kind.BLUR, Box(0, 0, 0.12, 1)), Box(0.03, 0.4, 0.05, 0.42)),
        ([(320, 240), (320, 180)], (Mask.Kind.CROP, Box(0, 0, 1, 0.9)), Box(0.3, 0.93, 0.34, 0.96)),
    ],
)
def test_masks_follow_a_picture_that_changes_its_shape(driver, area, tmp_path, sizes, mask, secret):
    masks.redraw(area.camera(), [], [mask])
    with (tmp_path / "a.h264").open("wb") as whole:
        for size in sizes:
            left, top, right, bottom = secret.pixels(size)
            (image := patch(painted(size=size), ANIMAL, 0.5, 0.3))[top:bottom, left:right] = 255
            whole.write(write_video(tmp_path / "part.h264", [image] * 30).read_bytes())
    assert frames_of(driver.process(tmp_path / "a.h264")["video"], (320, 200)).min(axis=-1).max() < 235


def test_process_fails_if_none_of_its_footage_can_be_taken(area, tmp_path):
    (card := tmp_path / "card").mkdir()
    (card / "notes.txt").write_text("No footage is no failure.")
    call_command("process", card, stderr=io.StringIO())
    (card / "IMG_0001.CR3").write_bytes(b"raw")
    with pytest.raises(CommandError, match="None of the footage"):
        call_command("process", card, stderr=io.StringIO())
