"""Runs the demo in a home that is thrown away, and takes the manual's pictures from it.

usage: .venv/bin/python -m scripts.screenshots    (after `scripts/test --slow`, which installs Chromium)
"""

import io
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import Page

from tests.support.browser import console_in_browser
from tests.support.footage import ffmpeg
from tests.support.home import ROOT, Home

WIDTH, PICTURES = 1280, ROOT / "docs/pictures"
# Each picture's page, and how much of its height is shown.
PAGES = {
    "home": ("", 720),
    "upload": ("upload/", 480),
    "clip": ("library/{clip}/", 760),
    "review": ("review/", 460),
    "channel-page": ("streaming/channel/1/change/", 600),
    "highlight": ("highlights/{highlight}/", 720),
    "film": ("compilations/", 760),
    "report": ("report/", 1000),
    "connections": ("connections/", 560),
    "status": ("status/", 385),
}
# These say more about the machine that takes the pictures than about the console.
HIDDEN = ".page-header, [data-live=notices], video::-webkit-media-controls { display: none !important; }"


def save(png: bytes, name: str) -> None:
    picture = Image.open(io.BytesIO(png)).convert("RGB")
    picture.thumbnail((WIDTH, picture.height))
    picture.save(PICTURES / f"{name}.webp", quality=85, method=6)


def screenshot(page: Page, path: str, height: int) -> bytes:
    page.set_viewport_size({"width": WIDTH, "height": height})
    page.goto(f"/admin/{path}")
    page.wait_for_selector(".help-link")  # which an error page lacks
    page.add_style_tag(content=HIDDEN)
    page.wait_for_function("[...document.images].every((one) => one.complete || one.loading === 'lazy')")
    page.wait_for_function("(document.getElementById('preview')?.currentTime ?? 1) > 0")
    page.wait_for_timeout(2500)  # for lazy pictures, and for the charts to be drawn
    return page.screenshot()


def main(folder: Path) -> None:
    demo = Home(folder / "home-demo")
    # With no real photos, which are other people's.
    with Home(folder / "home", WILDLIFE_DOWNLOADS="hub").up("--demo") as running:
        running.wait_for_output("The demo is done.", timeout_s=1800)
        ((clip,),) = demo.query("SELECT id FROM clips_clip WHERE name = 'cat-person-cat.mp4'")
        ((highlight,),) = demo.query("SELECT min(id) FROM highlights_highlight")
        with console_in_browser(running, locale="en-GB") as page:
            page.goto("/admin/")
            page.wait_for_selector("#set-up", state="detached")
            for name, (path, height) in PAGES.items():
                save(screenshot(page, path.format(clip=clip, highlight=highlight), height), name)
            page.set_viewport_size({"width": WIDTH, "height": 640})
            page.goto("/visitors/")
            save(page.screenshot(), "website")
    # The channel sends these files as they are.
    ((key,),) = demo.query("SELECT picture_keys ->> 0 FROM streaming_broadcastcopy WHERE clip_id = ?", clip)
    save(ffmpeg("-ss", 2, "-i", demo.path / "media" / key, "-vframes", 1, "-f", "apng", "-"), "channel")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
