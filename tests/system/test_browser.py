"""The console in Chromium, against `wildlife up`."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import console_in_browser, drag, needs_chromium
from tests.support.footage import ANIMAL, PERSON, drop_into, ffprobe, scene
from tests.support.home import IS_AT_REST, ROOT, Home, wait_for
from tests.support.photos import photo

pytestmark = [pytest.mark.slow, needs_chromium]
GUIDE, IS_CUT_OFF = "/admin/help/guide/correcting.md", "(one) => one.scrollWidth > one.clientWidth"
CAPTION = "[...player.textTracks[0]?.cues ?? []].map((cue) => cue.text).join()"
PRESS_TWICE = """(button) => {
    const wasSent = [];
    addEventListener("submit", (event) => wasSent.push(!event.defaultPrevented));
    button.click();
    button.click();
    return wasSent;
}"""


@pytest.mark.long
def test_real_footage_from_upload_to_compilation(shared, tmp_path):
    home = Home(tmp_path / "home", PYTHONPATH=str(ROOT))
    home.python("""
from clips.models import Area
from tests.support import fakes
fakes.spare_encodes()
fakes.Channel.change(switched_on=True)
Area.objects.filter(pk=Area.objects.default().pk).update(latitude=51.5, longitude=0)  # or names are broader
""")
    with home.up() as running, console_in_browser(running) as page:
        page.click("text=Add footage")
        page.evaluate("""
            window.stagesSeen = new Set();
            const badge = () => document.querySelector(".state .badge")?.textContent;
            addEventListener("live", () => stagesSeen.add(badge()));
        """)
        page.set_input_files("#files", shared / "footage/video/blue-tit-feeder.mp4")
        expect(page.locator(".state")).to_contain_text("Ready")
        seen = page.evaluate("[...stagesSeen]")  # which a reload would have lost
        assert len({text.split()[0].rstrip(":") for text in seen if text}) >= 3, seen

        page.goto(page.get_attribute("#results .name", "href"))
        page.evaluate("player.muted = true; player.play()")
        page.wait_for_function("player.currentTime > 0.3")
        page.evaluate("player.pause()")
        drag(page, ".lanes", (0.75, 0.1), (0.75, 0.1))
        page.wait_for_function("player.currentTime > 3 && !player.seeking && player.readyState >= 2")
        page.click("[data-show-boxes]")
        expect(page.locator("#boxes .animal").first).to_be_visible()
        assert page.evaluate(CAPTION) == "Eurasian Blue Tit"

        page.fill("#sightings [name=name]", "great tit")
        page.keyboard.press("Enter")
        page.wait_for_function(f"{CAPTION} === 'Great Tit'")

        page.click("nav >> text=Home")
        expect(page.locator("[data-live=channel]")).to_contain_text("Great Tit")
        page.wait_for_function("preview.getVideoPlaybackQuality().totalVideoFrames > 10")

        page.click("nav >> text=Share")
        page.click("a:text-is('Films')")
        page.select_option("[name=best]", label="Whole clips")
        page.fill("[name=duration]", "3s")
        page.click("text=Make it")
        expect(page.locator(".job progress")).to_be_visible()
        page.click("[data-live=compilations] .picture")
        page.wait_for_function("document.querySelector('video')?.readyState >= 1")
        with page.expect_download() as download:
            page.click("a:has-text('Download')")
        assert float(ffprobe(download.value.path())["format"]["duration"]) == pytest.approx(3, abs=0.1)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return Home.with_fakes(tmp_path_factory.mktemp("browser") / "home")


@pytest.fixture(scope="module")
def running(home):
    motion_jpeg = ["-c:v", "mjpeg", "-pix_fmt", "yuvj420p", "-q:v", "2"]
    with home.up() as running:
        inbox, card = home.path / "inbox/home", home.path.with_name("card")
        drop_into(inbox, scene(card / "a.avi", 20, (ANIMAL, 0, 20), (PERSON, 18, 20), options=motion_jpeg), 0)
        running.wait_for_output("a.avi: ready")
        drop_into(inbox, scene(card / "b.mp4", 4, (ANIMAL, 0, 4)), 1)
        running.wait_for_output("b.mp4: ready")
        yield running


def test_editing_on_the_timeline_and_overruling_a_person(home, running):
    def kept():
        return json.loads(home.query("SELECT edit_list_json FROM clips_clip WHERE id = 1")[0][0])["kept"]

    with console_in_browser(running) as page:
        page.goto("/admin/library/1/")
        page.click("#people [data-seek]")  # which was cut, so the Motion JPEG original has to play
        page.wait_for_function(
            "player.src.includes('play.mp4') && player.currentTime == 18 && player.readyState >= 2"
        )
        expect(page.locator("#boxes .person")).to_be_visible()

        page.fill("#span-form [name=start]", "2")
        page.locator("[name=note]").press_sequentially("Limping")  # elsewhere, I starts the stretch
        expect(page.locator("#span-form [name=start]")).to_have_value("2")
        page.click("text=Save the note")
        expect(page.locator("#toasts")).to_contain_text("Saved the note")
        expect(page.locator("[name=note]")).to_have_value("Limping")
        page.locator(".lanes").scroll_into_view_if_needed()

        drag(page, ".lanes", (0.2525, 0.1), (0.4975, 0.1))
        page.click("#span-form [value=cut]")
        expect(page.locator("#reasons")).to_contain_text("0:05.0–0:10.0Cut by an operator")  # noqa: RUF001
        page.check("#people .tick")
        page.check("[name=confirmed]")
        page.click("#people >> text=Overrule")
        expect(page.locator("#people form")).to_have_count(0)
        wait_for(lambda: kept() == [[0, 5], [10, 20]], "the freed seconds to be searched and kept")


def test_reviewing_by_keyboard(home, running):
    def verdicts():
        return home.query(
            "SELECT action, name FROM clips_decision WHERE action IN ('name', 'reject') ORDER BY id"
        )

    def shows(count):
        expect(page.locator("#step .tile")).to_have_count(count)
        expect(page.locator("#step:not([aria-busy])")).to_be_visible()
        page.wait_for_function("[...step.querySelectorAll('img')].every((one) => one.complete)")

    with console_in_browser(running, allowed_errors=["ERR_FAILED", "400"]) as page:
        page.goto("/admin/review/")
        shows(2)
        people = "SELECT id FROM clips_decision WHERE action = 'person'"
        marked = len(home.query(people))
        page.click("[data-own=person] >> nth=0")  # which does not wait for the group's answer
        shows(1)
        assert len(home.query(people)) == marked + 1
        page.keyboard.press("z")
        shows(2)
        wait_for(lambda: len(home.query(f"SELECT id FROM clips_clip WHERE {IS_AT_REST}")) == 2, "the clips")

        page.route("**/do/undo", lambda route: route.abort(), times=1)
        page.goto("/admin/review/")
        shows(2)
        page.keyboard.press("x")
        shows(0)
        page.keyboard.press("z")
        expect(page.locator("#toasts")).to_contain_text("did not go through")
        page.keyboard.press("z")
        shows(2)
        wait_for(lambda: len(home.query(f"SELECT id FROM clips_clip WHERE {IS_AT_REST}")) == 2, "the clips")

        page.keyboard.type("f")
        expect(page.locator("#whole-frame .found")).to_be_visible()
        page.keyboard.type("f")
        page.click("[data-item] .picture >> nth=0")
        odd = page.get_attribute("[data-item] >> nth=0", "data-item")
        for _ in range(5):  # held down
            page.keyboard.down("Enter")
        page.keyboard.up("Enter")
        shows(1)
        assert page.get_attribute("[data-item]", "data-item") == odd
        assert page.get_attribute("#step", "data-proposed") != verdicts()[0][1]

        page.keyboard.type("rrabbit\n")
        expect(page.locator("#relabel .name-choices")).to_contain_text("Desert Cottontail")
        page.keyboard.press("Escape")
        page.keyboard.press("r")
        expect(page.locator("#relabel input")).to_have_value("")
        page.keyboard.type("coyot\n")
        expect(page.locator("#relabel")).to_contain_text("Is it Coyote?")
        page.keyboard.press("End")
        page.keyboard.type("e\n")
        shows(0)
        assert [name for _, name in verdicts()][1:] == ["Coyote"]

        page.goto(f"/admin/review/like/{odd[1:]}/")
        shows(1)
        page.click("[data-item] .picture")
        with page.expect_response("**/do/**"):
            page.click("#step .primary")
        assert verdicts()[-1] == ("name", "Coyote")


def test_nothing_is_sent_twice_lost_or_done_without_asking(home, running):
    def question_after(step):
        asked = []
        page.once("dialog", lambda dialog: (asked.append(dialog.message or dialog.type), dialog.dismiss()))
        step()
        wait_for(lambda: page.evaluate("true") and asked, "a question")
        return asked[0]

    with console_in_browser(running) as page:
        page.goto("/admin/connections/")
        page.fill("[name=name]", "A script")
        assert page.eval_on_selector("text=Make a token", PRESS_TWICE) == [True, False]
        page.wait_for_selector("#secret")
        assert home.query("SELECT name FROM api_token") == [("A script",)]
        assert "will stop working" in question_after(lambda: page.click("text=Revoke"))
        page.once("dialog", lambda dialog: dialog.accept())
        with page.expect_navigation():
            page.click("text=Revoke")
        expect(page.locator("#toasts")).to_contain_text("Revoked the token")

        page.goto("/admin/library/")
        page.check("#select-page")
        offered = page.locator("#bulk [name=do] option:not([hidden])")
        assert {"Take down", "Put back", "Unlock"} & {*offered.all_text_contents()} == {"Take down"}
        page.select_option("#bulk [name=do]", "star")
        page.click("#bulk .primary")
        expect(page.locator(".tile .starred")).to_have_count(2)  # with no reload

        home.query(
            "UPDATE clips_clip SET brought_masks_json = '{\"blurred\": [[0, 0, 0.1, 0.1]]}' WHERE id = 2"
        )
        page.check("#select-page")
        expect(offered.filter(has_text="Remove the blurs")).to_have_count(1)
        page.select_option("#bulk [name=do]", "drop_masks")
        assert "will be published" in question_after(lambda: page.click("#bulk .primary"))

        home.query("UPDATE clips_clip SET pulled_at = arrived_at, brought_masks_json = NULL WHERE id = 2")
        page.goto("/admin/library/?state=pulled")
        page.check("#select-page")
        page.click("#download")
        expect(page.locator("#toasts")).to_contain_text(
            "0 of the 1 selected on this page. Clips that are not"
        )
        page.select_option("#bulk [name=do]", "restore")
        page.click("#bulk .primary")
        expect(page.locator(".tile .badge.ready")).to_be_visible()
        page.check("#select-page")
        with page.expect_download():
            page.click("#download")

        page.goto("/admin/backups/")
        page.fill("[name=folder]", "/media/drive")
        page.click("text=Back up now")
        expect(page.locator("#toasts")).to_have_text("Save what you have typed first.")
        page.fill("[name=folder]", "")
        page.click("text=Back up now")
        expect(page.locator("#toasts")).to_contain_text("A backup will begin")

        page.goto("/admin/export/")
        for _ in range(2):
            with page.expect_download():
                page.click("button:has-text('Download')")

        page.goto("/admin/cameras/1/")
        page.locator("[name=notes]").press_sequentially("On the oak")
        assert question_after(lambda: page.click("text=Accept", no_wait_after=True)) == "beforeunload"
        expect(page.locator("[name=notes]")).to_have_value("On the oak")


def test_typing_a_date_choosing_species_and_being_signed_out(home, running):
    with console_in_browser(running, allowed_errors=["WebSocket connection"], locale="en-US") as page:
        page.goto("/admin/library/?since=2020-01-01")
        page.focus("[name=since]")
        page.keyboard.type("12252021\n", delay=50)
        page.wait_for_url("**since=2021-12-25**")

        page.goto("/admin/streaming/channel/1/change/")
        page.locator("[name=video_kbps]").press_sequentially("5-1")
        page.click("[name=_save]")
        expect(page.locator("[name=video_kbps]:invalid")).to_be_focused()

        page.goto("/admin/species/at/1/")
        page.uncheck("[value='Meles meles']")
        page.click("text=Save the list")
        expect(page.locator("#toasts")).to_contain_text("Added: 0. Removed: 1.")

        page.goto("/admin/library/2/")
        home.query("DELETE FROM django_session")
        page.click("button:has-text('Star')")
        expect(page.locator("#toasts")).to_contain_text("You have been signed out")
        expect(page.locator("#signed-out")).to_be_visible()
        expect(page.locator("#offline")).to_be_hidden()


def test_drawing_a_mask_and_every_page_on_a_phone(home, running):
    with console_in_browser(running, viewport={"width": 375, "height": 700}, color_scheme="dark") as page:
        page.goto("/admin/cameras/1/", wait_until="networkidle")
        drag(page, "#drawing", (0.5, 0.002), (0.998, 0.5))
        page.click("text=Save masks")
        expect(page.locator("#toasts")).to_contain_text("Saved its masks")
        (mask,) = home.query('SELECT "left", top, "right", bottom FROM clips_mask WHERE kind = "blur"')
        assert mask == pytest.approx((0.5, 0, 1, 0.5), abs=0.01)

        links = page.eval_on_selector_all(
            "nav a[href^='/admin/']", "links => links.map((link) => link.pathname)"
        )
        assert len(links) > 15
        for url in [
            *links,
            "/admin/library/1/",
            "/admin/review/discarded/",
            "/admin/system/fresh-start/",
            GUIDE,
        ]:
            assert page.goto(url).ok, url
            assert page.evaluate("document.documentElement.scrollWidth") <= 375, url
        page.goto("/admin/")
        expect(page.locator(".tile").first).to_be_in_viewport()
        expect(page.locator(".help-link")).to_be_in_viewport()
        page.goto("/admin/library/")
        expect(page.locator(".tile").first).to_be_in_viewport(ratio=1)
        page.click("#filters summary")
        expect(page.locator("[name=until]")).to_be_in_viewport(ratio=1)
        assert page.eval_on_selector_all(".tile small", f"lines => lines.filter({IS_CUT_OFF}).length") == 0
        page.goto("/admin/clips/area/")
        label = "cell => getComputedStyle(cell, '::before').content"
        assert "Select" not in page.eval_on_selector("tbody tr > *", label)
        assert page.goto("/flower/").ok
        expect(page.locator("text=gpu@")).to_be_visible()


@pytest.mark.long
def test_share_asks_afresh_whether_a_highlight_may_go_out(home, running):
    with console_in_browser(running, allowed_errors=["404"]) as page:
        page.add_init_script(
            "navigator.canShare = () => true; navigator.share = async () => (window.shared = true)"
        )
        page.goto("/admin/library/2/")
        page.fill("#span-form [name=start]", "0")
        page.fill("#span-form [name=end]", "4")
        page.click("#span-form [value=highlight]")
        wait_for(lambda: home.query("SELECT id FROM highlights_highlight"), "the highlight")
        page.goto("/admin/highlights/1/")
        page.click("[data-share]")
        page.wait_for_function("window.shared")
        home.query("UPDATE clips_clip SET pulled_at = arrived_at WHERE id = 2")
        page.click("[data-share]")
        expect(page.locator("#toasts")).to_contain_text("has been withdrawn")


@pytest.mark.long
def test_a_shorts_frame_is_dragged_nudged_and_put_back(home, running):
    with console_in_browser(running) as page:
        page.goto("/admin/library/1/")
        page.fill("#span-form [name=start]", "0")
        page.fill("#span-form [name=end]", "2")
        page.click("#span-form [value=highlight]")
        query = "SELECT id FROM highlights_highlight WHERE clip_id = 1"
        wait_for(lambda: home.query(query), "the highlight")
        page.goto(f"/admin/highlights/{home.query(query)[0][0]}/")
        frame, box = page.locator(".window"), page.locator("[data-framing] [name=box]")
        page.wait_for_function("document.querySelector('[data-framing] img')?.naturalWidth")
        frame.hover()
        page.mouse.down()
        page.mouse.move(0, 0)
        page.mouse.up()
        frame.press("Shift+ArrowLeft")
        frame.press("ArrowRight")
        assert box.input_value().startswith("0.02,0,")
        page.click("text=Use this frame")
        page.click("text=Follow the animal again")
        expect(page.locator("#framing")).to_contain_text("It now follows the animal")


def test_upload_offers_the_area_that_was_last_used(home, running, tmp_path):
    home.python("from clips.models import Area; [Area.objects.create(name=one) for one in ('Ash', 'Yew')]")
    (notes := tmp_path / "notes.txt").write_text("No footage")
    with console_in_browser(running, allowed_errors=["400"]) as page:
        page.goto("/admin/upload/")
        expect(page.locator("[name=area] :checked")).to_have_text("Home")
        page.select_option("[name=area]", label="Yew")
        page.set_input_files("#files", notes)
        expect(page.locator("#summary")).to_contain_text("1 not taken")
        page.reload()
        expect(page.locator("[name=area] :checked")).to_have_text("Yew")


@pytest.mark.long
def test_the_status_page_outlives_redis_the_web_server_and_a_restart_of_the_workers(home, running):
    with console_in_browser(running, allowed_errors=["WebSocket connection", "ERR_CONNECTION"]) as page:
        page.goto("/admin/status/")
        page.evaluate("window.neverReloaded = true")
        page.select_option("#pause [name=what]", label="Looking for animals")
        page.click("#pause button")
        expect(page.locator("[data-live=header]")).to_contain_text("Paused: Looking for animals")

        workers = [running.service(name) for name in ("gpu@", "cpu@", "stream@")]
        with running.browser() as (browser, site):
            browser.post(
                f"{site}/admin/do/restart-workers", {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
            )
        wait_for(
            lambda: [worker.is_running() for worker in workers] == [False, False, True], "the workers to stop"
        )
        for service in ("redis-server", "uvicorn"):
            running.service(service).kill()

        scene(home.path / "inbox/home/c.mp4", 4, (ANIMAL, 0, 4), seed=5)
        expect(page.locator("[data-stage=gate] b")).to_have_text("1")
        page.click("text=Resume: Looking for animals")
        expect(page.locator("#finished .line")).to_have_count(3)
        expect(page.locator(".alert.urgent:has-text('worker')")).to_have_count(0)
        assert page.evaluate("neverReloaded")


@pytest.mark.long
def test_a_burst_is_uploaded_zoomed_and_rescued(running, tmp_path):
    files = [photo(tmp_path / f"{at_s}.jpg", at_s, *colours) for at_s, colours in enumerate([[ANIMAL], []])]
    (notes := tmp_path / "notes.txt").write_text("No footage")
    with console_in_browser(running, allowed_errors=["400"]) as page:
        page.goto("/admin/upload/")
        page.set_input_files("#files", [*files, notes])
        expect(page.locator("#summary")).to_have_text("2 taken in, 1 not taken")
        expect(page.locator(".state").first).to_contain_text("Ready")
        page.goto(page.get_attribute("#results .name", "href"))
        expect(page.locator("video, #timeline, #span-form")).to_have_count(0)
        shown = page.locator("figure:visible")
        shown.locator("[data-show-boxes]").click()
        expect(shown.locator(".box.animal")).to_be_visible()
        shown.locator(".photo").click()
        page.keyboard.press("ArrowRight")
        expect(shown).to_contain_text("No animal was found")
        expect(shown.locator("img")).to_have_attribute("style", re.compile(r"scale\(2\)"))
        shown.locator("text=Rescue").click()
        expect(shown).to_contain_text("12:00:01 · Kept")

        page.keyboard.press("Escape")
        drag(page, "figure:visible .photo", (0.6, 0.5), (0.9, 0.8))
        page.keyboard.type("Bobcat\n")
        expect(page.locator("#sightings")).to_contain_text("Bobcat")
        expect(page.locator("#sightings .line")).to_have_count(2)
