"""The website from real services: on the home network, in a folder, and in Chromium."""

import pytest
import requests
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.support.browser import console_in_browser, needs_chromium
from tests.support.footage import ANIMAL, scene
from tests.support.home import free_port, wait_for
from tests.support.servers import listens
from tests.support.website import broken_links, files_in

pytestmark = [pytest.mark.long, needs_chromium]
SIZES = [{"width": 360, "height": 740}, {"width": 1400, "height": 900}]
LOOKS_RIGHT = """document.documentElement.scrollWidth <= innerWidth
    && [...document.images].every((image) => image.naturalWidth > 0 || !image.complete)"""
PULL = "from clips.models import Clip; from clips.publishing import pulls; pulls.{}(Clip.objects.all())"


def test_a_family_looks_and_a_pull_reaches_the_folder(home, running, tmp_path):
    home.process(scene(tmp_path / "website.mp4", 4, (ANIMAL, 0, 4), seed=35))
    folder, port = tmp_path / "site", free_port()
    with console_in_browser(running) as page:
        page.goto("/admin/website/")
        page.fill("[name=place]", str(folder))
        page.click("text=Keep it there")
        expect(page.locator("[data-live=website_copies]")).to_contain_text("It is up to date.")
        page.click("text=Make a link")
        page.check("[name=is_on_network]")
        page.fill("[name=port]", str(port))
        page.press("[name=port]", "Enter")
        wait_for(lambda: listens(port), "the family's server")

        ((key,),) = home.query("SELECT family_key FROM website_website")
        family = f"http://127.0.0.1:{port}"
        assert "The latest visitors" in requests.get(f"{family}/family/{key}/").text
        for path in (
            "/",
            "/admin/login/",
            "/api/v1/docs",
            "/readyz",
            "/static/console/console.css",
            "/visitors/",
        ):
            assert requests.get(family + path, allow_redirects=False).status_code == 404, path
        assert requests.post(f"{family}/family/{key}/", b"a body").status_code == 403

        # From the folder itself, with no server.
        assert broken_links(files_in(folder)) == set()
        reader, asked = page.context.browser.new_page(), []
        reader.on("request", lambda request: asked.append(request.url))
        for size in SIZES:
            reader.set_viewport_size(size)
            for path in folder.glob("*.html"):
                reader.goto(path.as_uri())
                assert (reader.evaluate(LOOKS_RIGHT), Axe().run(reader).response["violations"]) == (True, [])
        assert [url for url in asked if not url.startswith(folder.as_uri())] == []

        assert list(folder.glob("pictures/*"))
        home.python(PULL.format("pull"))
        wait_for(lambda: not (folder / "pictures").exists(), "the pictures to go")
        home.python(PULL.format("restore"))
        page.click("text=Stop this link working")
        wait_for(lambda: not listens(port), "the family's server to end")
        page.click("text=Remove it")
        wait_for(lambda: not list(folder.iterdir()), "the folder to be emptied")
