"""What is posted by itself, and the quota that a day takes."""

from datetime import timedelta
from operator import mul

from django.urls import reverse
from django.utils import timezone

from clips.models import Clip
from clips.publishing import pulls
from highlights.models import Post, PostingRules
from highlights.posting import jobs, orders, rules
from streaming.compilation.orders import Order
from streaming.compilation.service import make_compilation
from streaming.youtube import live_settings, quota, restarts
from tests.support.console import act
from tests.support.google.posts import add_highlight, news
from tests.support.google.using import check_live, work_on_posts


def test_rules_are_off_then_wait_for_approval_and_keep_to_their_cap(
    highlight, google, operator, driver, tmp_path
):
    def states():
        rules.apply()
        work_on_posts()
        return list(Post.objects.order_by("pk").values_list("state", flat=True))

    assert states() == []
    defaults = operator.get(reverse("youtube")).context["rules_form"].initial
    assert (defaults["privacy"], defaults["needs_approval"]) == ("private", True)
    act(
        operator,
        "save_posting_rules",
        privacy="public",
        highlights_as="short",
        daily_cap=1,
        needs_approval="on",
    )
    assert states() == []  # the archive is left alone

    for number in (1, 2):
        add_highlight(driver, tmp_path, number)
    assert (states(), google.channel.videos, "approval" in news()[0]) == (["proposed"], {}, True)
    act(operator, "control_post", Post.objects.get().pk, command="cancel")
    assert states() == ["cancelled"]

    act(operator, "save_posting_rules", privacy="public", highlights_as="short", daily_cap=1)
    for _ in range(2):
        Post.objects.update(made_at=timezone.now() - timedelta(hours=25))
        assert states() == ["cancelled", "posted"]
    assert google.channel.privacies() == ["public"]


def test_the_weeks_film_is_proposed_once(highlight, operator):
    act(operator, "save_posting_rules", privacy="private", weekly_film="on", daily_cap=5, needs_approval="on")
    Clip.objects.update(time_doubtful=False)
    day = highlight.clip.local_time.date()
    make_compilation(Order(8, since=day, until=day, best=True, is_weekly=True))
    rules.apply()
    rules.apply()
    act(operator, "control_post", Post.objects.get().pk, command="approve")
    work_on_posts()
    assert Post.objects.values_list("state", "title").get() == (
        "posted",
        f"Wildlife Camera: {day.day} {day:%B %Y}",
    )


def test_the_busiest_day_takes_less_than_half_of_the_quota(highlight, google):
    def units_for(do):
        before = google.units
        do()
        return google.units - before

    def replace_the_broadcast():
        google.channel.end_broadcast()
        check_live(3)
        assert google.channel.live

    def post():
        orders.post_highlight(highlight, "wide", "public")
        work_on_posts()

    live_settings.allow_recording()
    live_settings.go_live()
    check_live(3)
    costs = [units_for(step) for step in (check_live, replace_the_broadcast, post)]
    pulls.pull(Clip.objects.all())
    counts = [24 * 60, restarts.MOST_A_DAY + 1, PostingRules.MOST_A_DAY]
    day = (
        sum(map(mul, costs, counts)) + units_for(jobs.change_privacy) + 24
    )  # the hourly check of the sign-in
    print(f"Units for a check, a new broadcast and a post: {costs}. For the day: {day}.")
    assert day < quota.DAILY_UNITS / 2
