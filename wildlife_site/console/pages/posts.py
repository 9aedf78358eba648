"""Posting highlights and films to YouTube."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Case, When
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from highlights.models import Highlight, Post, PostingRules
from highlights.models.posts import PostQuerySet
from highlights.posting import orders, rules
from streaming.models import Compilation, Privacy, YouTubeAccount
from streaming.youtube.texts import TITLE_CHARACTERS
from wildlife_site.console.responses import action, cleaned
from wildlife_site.web.action_log import log

LISTED = 50
COMMANDS = {
    "approve": (orders.approve, "Approved the post."),
    "cancel": (orders.cancel, "Cancelled the post."),
    "retry": (orders.retry, "The post is being tried again."),
    "hide": (orders.hide, "The video is being made private."),
    "hidden": (orders.note_hidden_by_hand, "Noted that the video is private."),
}


class PostForm(forms.Form):
    privacy = forms.ChoiceField(label="Who can watch", choices=Privacy.choices)


class HighlightPostForm(PostForm):
    kind = forms.ChoiceField(label="Shape", choices=Post.Kind.choices[:2])


class FilmPostForm(PostForm):
    title = forms.CharField(label="Title", required=False, max_length=TITLE_CHARACTERS)


class RulesForm(forms.ModelForm):
    class Meta:
        model = PostingRules
        fields = [
            "privacy",
            "highlights_as",
            "only_new_species",
            "weekly_film",
            "daily_cap",
            "needs_approval",
        ]


def offer(posts: PostQuerySet) -> dict[str, Any]:
    """For the part of a highlight's or film's page from which it is posted."""
    rows = list(posts.current().exclude(state=Post.State.CANCELLED).defer("thumbnail"))
    return {
        "is_connected": YouTubeAccount.objects.exists(),
        "form": PostForm(initial={"privacy": PostingRules.load().privacy}),
        "posts": rows,
        "posted_as": [
            post.kind for post in rows if post.state in Post.ACTIVE and post.state != Post.State.PROPOSED
        ],
    }


def panel(user: Any) -> dict[str, Any]:
    first = Case(
        When(state=Post.State.HIDING, then=0),
        When(state=Post.State.PROPOSED, then=1),
        When(is_news=True, then=2),
        default=3,
    )
    return {"posts": Post.objects.current().defer("thumbnail").order_by(first, "-pk")[:LISTED]}


@action
def post_highlight(request: HttpRequest, highlight_id: int) -> str:
    highlight = get_object_or_404(Highlight, pk=highlight_id)
    post = orders.post_highlight(highlight, **cleaned(HighlightPostForm(request.POST)))
    return log(request, str(post), f"It is being posted to YouTube, as {post.privacy}.")


@action
def post_film(request: HttpRequest, compilation_id: int) -> str:
    film = get_object_or_404(Compilation, pk=compilation_id)
    post = orders.post_film(film, **cleaned(FilmPostForm(request.POST)))
    return log(request, str(post), f"It is being posted to YouTube, as {post.privacy}.")


@action
def control_post(request: HttpRequest, post_id: int) -> str:
    post = get_object_or_404(Post, pk=post_id)
    if (command := request.POST.get("command", "")) == "seen":
        post.note(is_news=False)
        return ""
    if command not in COMMANDS:
        raise ValidationError("That is not something that can be done to a post.")
    do, message = COMMANDS[command]
    do(post)
    return log(request, str(post), message)


@action
def save_posting_rules(request: HttpRequest) -> str:
    cleaned(form := RulesForm(request.POST, instance=PostingRules.load()))
    rules.save(form.instance)
    return log(request, "YouTube", "Saved the posting rules.")
