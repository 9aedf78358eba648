import re
from typing import Any, NamedTuple

from django.http import HttpRequest
from django.urls import reverse

from wildlife_site.web.access import Test, is_only_a_viewer, is_operator, is_superuser, is_viewer


class Page(NamedTuple):
    title: str
    url_name: str
    may_see: Test = is_operator

    @property
    def url(self) -> str:
        return reverse(self.url_name)


# Each entry has a title and a Material symbol. It opens its first page, and the others are tabs there.
MENU = {
    ("Visitors", "pets"): [Page("Visitors", "start", is_only_a_viewer)],
    ("Home", "home"): [Page("Home", "home", is_viewer)],
    ("Library", "video_library"): [Page("Library", "library", is_viewer)],
    ("Review", "fact_check"): [Page("Review", "review")],
    ("Species", "raven"): [Page("Species", "species_list", is_viewer)],
    ("Report", "summarize"): [Page("Report", "report"), Page("Export", "export")],
    ("Footage", "photo_camera"): [
        Page("Upload", "upload"),
        Page("SD cards", "sd_cards"),
        Page("Cameras", "cameras"),
        Page("Areas", "admin:clips_area_changelist"),
        Page("Status", "status"),
    ],
    ("Channel", "live_tv"): [
        Page("Channel", "admin:streaming_channel_changelist"),
        Page("YouTube", "youtube"),
        Page("Destinations", "admin:streaming_destination_changelist"),
    ],
    ("Share", "share"): [Page("Website", "website"), Page("Films", "compilations")],
    ("Settings", "tune"): [
        Page("Settings", "admin:clips_sitetuning_changelist"),
        Page("Connections", "connections"),
        Page("Disk", "disk"),
        Page("Backups", "backups"),
        Page("System", "system"),
        Page("Users", "admin:auth_user_changelist", is_superuser),
    ],
    ("History", "history"): [Page("History", "history")],
}
# Each page of the guide, and the names of the URLs that it helps with, as patterns.
GUIDES = {
    "first-animals": "home|library|upload|sd_cards|clips_area_.*",
    "correcting": "review.*|similar|clip|cameras?",
    "going-on-air": "youtube|streaming_.*",
    "a-live-camera-on-air": "clips_feed_.*",
    "sharing": "highlight|compilations?|website|auth_user_.*",
    "reporting": "report|visits|export|species.*",
    "leaving-it-running": "connections|delivery_.*|backups|disk",
    "when-something-is-wrong": "status|system|history",
}


def menu_for(user: Any) -> dict[tuple[str, str], list[Page]]:
    allowed = {entry: [page for page in pages if page.may_see(user)] for entry, pages in MENU.items()}
    return {entry: pages for entry, pages in allowed.items() if pages}


def pages_for(user: Any) -> list[Page]:
    return [page for pages in menu_for(user).values() for page in pages]


def sidebar(request: HttpRequest) -> list[dict[str, Any]]:
    current = current_page(request)
    items = [
        {"title": title, "icon": icon, "link": pages[0].url, "active": current in pages}
        for (title, icon), pages in menu_for(request.user).items()
    ]
    return [{"items": items}] if items else []


def tabs(request: HttpRequest) -> list[tuple[Page, bool]]:
    """The pages of this one's entry, if it has several, and whether each is this one."""
    current = current_page(request)
    own = (pages for pages in menu_for(request.user).values() if current in pages and len(pages) > 1)
    return [(page, page == current) for page in next(own, ())]


def current_page(request: HttpRequest) -> Page | None:
    """This one, or the one that it lies under. Every address lies under Home's, so that does not count."""
    by_url = {page.url: page for page in pages_for(request.user)}
    above = (page for url, page in by_url.items() if request.path.startswith(url))
    return by_url.get(request.path) or next(
        (page for page in above if page.url_name not in ("start", "home")), None
    )


def help_url(url_name: str) -> str:
    guide = next((name for name, pages in GUIDES.items() if re.fullmatch(pages, url_name)), None)
    return reverse("help", args=[f"guide/{guide}.md"] if guide else [])
