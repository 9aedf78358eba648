"""The manual holds together, agrees with the console, and is its help."""

import re
from urllib.parse import urlsplit

import pytest
from django.urls import reverse
from django.utils.text import slugify

from tests.support.home import ROOT
from wildlife_site.console import navigation
from wildlife_site.console.pages import manual

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]


def test_every_link_leads_somewhere_and_every_file_is_linked():
    broken, reached = [], {manual.FOLDER / manual.CONTENTS}
    for page in PAGES:
        for link in map(urlsplit, re.findall(r"\]\(([^)]+)\)", page.read_text())):
            if link.scheme:
                continue
            reached.add(target := (page.parent / link.path).resolve() if link.path else page)
            is_page = target.exists() and target.suffix == ".md"
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.M) if is_page else []
            if not target.exists() or link.fragment not in ["", *map(slugify, headings)]:
                broken.append(f"{page.name}: {link.geturl()}")
    assert (broken, set(manual.files().values()) - reached) == ([], set())


def test_whatever_the_guide_says_to_press_is_in_the_console():
    sources = [*ROOT.glob("templates/**/*.html"), *ROOT.glob("wildlife_site/console/**/*.py")]
    console = "".join(clip.read_text() for clip in [*sources, *ROOT.glob("clips/models/*.py")])
    guide = "".join(path.read_text() for path in ROOT.glob("docs/guide/*.md"))
    labels = set(re.findall(r"\*\*(.+?)\*\*", guide))
    assert len(labels) > 50
    assert {
        label for label in labels if not re.search(rf"[>}}\"']\s*{re.escape(label)}\s*[<{{\"']", console)
    } == set()


def test_the_console_shows_the_guide_with_links_to_its_own_pages(operator):
    url = reverse("help", args=["guide/correcting.md"])
    assert f'href="{url}"' in operator.get(reverse("review")).text
    page = operator.get(url).text
    assert f'<strong><a href="{reverse("review")}">Review</a></strong>' in page
    assert '<h2 id="put-a-cameras-clock-right">' in page
    assert {f"guide/{name}.md" for name in navigation.GUIDES} <= set(manual.files())
    assert all(operator.get(reverse("help", args=[name])).status_code == 200 for name in manual.files())


@pytest.mark.parametrize("name", ["../README.md", "guide", "guide/../../pyproject.toml", "/etc/hostname"])
def test_nothing_outside_the_manual_is_served(operator, name):
    assert operator.get(reverse("help") + name).status_code == 404


def test_a_link_that_leaves_the_manual_is_plain_text(operator):
    assert "<a>Contributing</a>" in operator.get(reverse("help", args=["architecture.md"])).text
