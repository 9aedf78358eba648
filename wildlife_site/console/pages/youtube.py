"""Connecting a YouTube channel, its live broadcast, and posting highlights and films to it."""

import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Case, When
from django.urls import reverse

from highlights.models import Highlight, Post, PostingRules
from highlights.models.posts import PostQuerySet
from highlights.posting import orders, rules
from streaming.models import (
    Channel,
    Compilation,
    Destination,
    Privacy,
    YouTubeAccount,
    YouTubeLive,
    YouTubeSignIn,
)
from streaming.programme import destination_status
from streaming.youtube import broadcasts, errors, live_settings, quota, sign_in
from streaming.youtube.texts import TITLE_CHARACTERS
from wildlife_site.console import fields
from wildlife_site.console.routes import Answer, Context, Request, action, cleaned, log, page

CLIENT_ID = re.compile(r"[\w-]+\.apps\.googleusercontent\.com", re.ASCII)
POSTS_LISTED = 50
PRIVACY = forms.ChoiceField(label="Who can watch", choices=Privacy.choices)
SHAPE = forms.ChoiceField(label="Shape", choices=Post.Kind.choices[:2])
POST_COMMANDS = {
    "approve": (orders.approve, "Approved the post."),
    "cancel": (orders.cancel, "Cancelled the post."),
    "retry": (orders.retry, "The post is being tried again."),
    "hide": (orders.hide, "The video is being made private."),
    "hidden": (orders.note_hidden_by_hand, "Noted that the video is private."),
}
RULES = ["privacy", "highlights_as", "only_new_species", "weekly_film", "daily_cap", "needs_approval"]
RulesForm = forms.modelform_factory(PostingRules, fields=RULES)


class ClientForm(forms.Form):
    client_id = forms.CharField(label="Client ID", max_length=300)
    client_secret = fields.optional_text(300)

    def clean_client_id(self) -> str:
        """Copying can bring along quotes, a line break or “https://”."""
        if found := CLIENT_ID.search("".join(self.cleaned_data["client_id"].split())):
            return found[0]
        raise ValidationError("It should end in “.apps.googleusercontent.com”. Copy it again from Google.")

    def clean_client_secret(self) -> str:
        known = YouTubeAccount.objects.filter(client_id=self.cleaned_data.get("client_id", "")).first()
        if secret := self.cleaned_data["client_secret"].strip("\"' ,") or (known and known.client_secret):
            return secret
        raise ValidationError("Copy it from Google too.")


class LiveForm(forms.ModelForm):
    class Meta:
        model = YouTubeLive
        fields = ["title", "description", "privacy", "records", "rewinds", "made_for_kids"]
        widgets = {"description": forms.Textarea({"rows": 3})}


class PostForm(forms.Form):
    privacy = PRIVACY


@page("youtube/", "YouTube")
def youtube_page(request: Request) -> Context:
    return {
        "account": YouTubeAccount.objects.first(),
        "has_posts": Post.objects.exists(),
        "live_form": LiveForm(instance=YouTubeLive.objects.first(), auto_id="live_%s"),
        "rules_form": RulesForm(instance=PostingRules.load(), auto_id="rules_%s"),
    }


def connection_panel(user: Any) -> Context:
    return {
        "account": YouTubeAccount.objects.first(),
        "sign_in": YouTubeSignIn.objects.first(),
        "posted": Post.objects.filter(state__in=Post.ON_YOUTUBE).count(),
        "used_share": quota.used_today() / quota.DAILY_UNITS,
    }


def live_panel(user: Any) -> Context:
    channel, live = Channel.objects.first() or Channel(), YouTubeLive.objects.first()
    destination = Destination.objects.filter(is_connected_youtube=True, enabled=True).first()
    return {
        "live": live,
        "needs_consent": live and live.error == broadcasts.CANNOT_STOP_RECORDING,
        "channel": channel,
        "status": destination and destination_status.of(destination, channel),
    }


def posts_panel(user: Any) -> Context:
    hiding, proposed = When(state=Post.State.HIDING, then=0), When(state=Post.State.PROPOSED, then=1)
    urgency = Case(hiding, proposed, When(is_news=True, then=2), default=3)
    return {"posts": Post.objects.current().defer("thumbnail").order_by(urgency, "-pk")[:POSTS_LISTED]}


def posting_section(posts: PostQuerySet) -> Context:
    """For the part of a highlight's or film's page from which it is posted."""
    rows = list(posts.current().exclude(state=Post.State.CANCELLED).defer("thumbnail"))
    approved = [post for post in rows if post.state in Post.ACTIVE and post.state != Post.State.PROPOSED]
    return {
        "is_connected": YouTubeAccount.objects.exists(),
        "form": PostForm(initial={"privacy": PostingRules.load().privacy}),
        "posts": rows,
        "posted_as": [post.kind for post in approved],
    }


@action("connect-youtube")
def connect_youtube(request: Request) -> Answer:
    try:
        sign_in.begin(**cleaned(ClientForm(request.POST)))
    except errors.YouTubeError as error:
        said = str(error) if isinstance(error, errors.Refused) else "Google is not answering. Try again soon."
        raise ValidationError(said) from None
    return {"message": log(request, "YouTube", "Began to connect a channel."), "url": reverse("youtube")}


@action("control-youtube")
def control_youtube(request: Request) -> Answer:
    if (command := request.POST.get("command")) == "cancel":
        sign_in.cancel()
        return "Cancelled."
    if not (account := YouTubeAccount.objects.first()):
        raise ValidationError("No YouTube channel is connected.")
    match command:
        case "disconnect":
            advice = " Google could not be told, so remove our access at myaccount.google.com/connections."
            is_revoked = sign_in.disconnect(account)
            return log(request, "YouTube", f"Disconnected {account}.{'' if is_revoked else advice}")
        case "stop":
            live_settings.stop()
            return log(request, "YouTube", "The broadcast is being ended.")
        case "allow_recording":
            live_settings.allow_recording()
            # The page is loaded afresh, so that its form has the box ticked.
            message = log(request, "YouTube", "Allowed YouTube to keep a recording.")
            return {"message": message, "url": reverse("youtube")}
        case "try_again":
            live_settings.try_again()
            orders.try_all_again()
            return "It is being tried again now."
    raise ValidationError("That is not something that can be done.")


@action("save-broadcast")
def save_broadcast(request: Request) -> Answer:
    if not YouTubeAccount.objects.exists():
        raise ValidationError("Connect a YouTube channel first.")
    cleaned(form := LiveForm(request.POST, instance=YouTubeLive.load()))
    live_settings.save(form.instance, form.changed_data)
    if "go_live" not in request.POST:
        return log(request, "YouTube", "Saved the broadcast's settings.")
    live_settings.go_live()
    return log(request, "YouTube", "The channel is going live.")


@action("post-highlight/<int:highlight>", privacy=PRIVACY, kind=SHAPE)
def post_highlight(request: Request, highlight: Highlight, **choices: Any) -> Answer:
    post = orders.post_highlight(highlight, **choices)
    return log(request, str(post), f"It is being posted to YouTube, as {post.privacy}.")


@action("post-film/<int:film>", privacy=PRIVACY, title=fields.optional_text(TITLE_CHARACTERS))
def post_film(request: Request, film: Compilation, **choices: Any) -> Answer:
    post = orders.post_film(film, **choices)
    return log(request, str(post), f"It is being posted to YouTube, as {post.privacy}.")


@action("control-post/<int:post>")
def control_post(request: Request, post: Post) -> Answer:
    if (command := request.POST.get("command", "")) == "seen":
        post.note(is_news=False)
        return ""
    if command not in POST_COMMANDS:
        raise ValidationError("That is not something that can be done to a post.")
    do, message = POST_COMMANDS[command]
    do(post)
    return log(request, str(post), message)


@action("save-posting-rules")
def save_posting_rules(request: Request) -> Answer:
    cleaned(form := RulesForm(request.POST, instance=PostingRules.load()))
    rules.save(form.instance)
    return log(request, "YouTube", "Saved the posting rules.")
