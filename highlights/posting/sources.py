"""What a post is made from: a highlight in one of its shapes, or a film."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Protocol

from django.db.models import Max
from django.utils import timezone

from clips.editing import spans
from clips.editing.spans import Span
from clips.models import Clip
from clips.storage import store
from highlights.models import HORIZONTAL, THUMBNAIL, VERTICAL, Highlight, Post, PostedClip
from highlights.queries import published_highlights
from streaming.compilation import files
from streaming.compilation.chapters import FEWEST_CHAPTERS
from streaming.compilation.queries import published_compilations
from streaming.graphics import pictures
from streaming.models import Channel, Compilation, SideFile

LONGEST_SHORT_S = 180


class Source(Protocol):
    @property
    def title(self) -> str: ...

    @property
    def description(self) -> str: ...

    def may_go_out(self) -> bool:
        """Asks the policy afresh. It is also false if the source has been made again since it was read."""

    def shown(self) -> list[tuple[Clip, Span]]:
        """Each clip that is seen or heard in it, with that part of its source time."""

    def video(self) -> AbstractContextManager[Path]: ...

    def thumbnail(self) -> bytes: ...


def of(post: Post) -> Source | None:
    """None if it has been deleted."""
    if highlight := Highlight.objects.filter(pk=post.highlight_id or 0).select_related("clip").first():
        return HighlightSource(highlight, is_short=post.kind == Post.Kind.SHORT)
    compilation = Compilation.objects.filter(pk=post.compilation_id or 0).first()
    return FilmSource(compilation) if compilation else None


def parts_of(source: Source, post: Post) -> Iterator[PostedClip]:
    for clip, span in source.shown():
        yield PostedClip(
            post=post,
            clip=clip,
            source_start_s=span.start,
            source_end_s=span.end,
            edit_list_json=clip.edit_list_json,
            checked_revision=clip.revision,
            checked_decision_id=clip.decisions.aggregate(pk=Max("pk"))["pk"] or 0,
        )


def can_be_a_short(highlight: Highlight) -> bool:
    kept = highlight.clip.edit_list.kept if highlight.clip.edit_list else []
    shown = spans.clip_to(Span(highlight.source_start_s, highlight.source_end_s), kept)
    return highlight.has_vertical and spans.total(shown) <= LONGEST_SHORT_S


@dataclass(frozen=True)
class HighlightSource:
    row: Highlight
    is_short: bool

    @property
    def title(self) -> str:
        return self.row.title or self.row.name

    @property
    def description(self) -> str:
        return self.row.description

    def may_go_out(self) -> bool:
        as_read = {"pk": self.row.pk, "made_from": self.row.made_from, "revision": self.row.clip.revision}
        return published_highlights().filter(**as_read).exists()

    def shown(self) -> list[tuple[Clip, Span]]:
        return [(self.row.clip, Span(self.row.source_start_s, self.row.source_end_s))]

    def video(self) -> AbstractContextManager[Path]:
        return store.local_copy(self.row.key_of(VERTICAL if self.is_short else HORIZONTAL))

    def thumbnail(self) -> bytes:
        return store.read(self.row.key_of(THUMBNAIL))


@dataclass(frozen=True)
class FilmSource:
    row: Compilation

    @property
    def title(self) -> str:
        """The title is never the file's name, which may say where the camera is."""
        order, name = self.row.order_json or {}, Channel.load().name
        if order.get("is_weekly"):
            return (
                f"{name}: {pictures.dates(*(date.fromisoformat(order[end]) for end in ('since', 'until')))}"
            )
        return order.get("title") or f"{name}: {timezone.localtime(self.row.made_at):%B %Y}"

    @property
    def description(self) -> str:
        chapters = self.row.chapters if self.row.chapters.count("\n") >= FEWEST_CHAPTERS else ""
        return "\n\n".join(
            filter(None, ["Filmed by wildlife cameras.", chapters.strip(), "#Wildlife #TrailCam"])
        )

    def may_go_out(self) -> bool:
        return published_compilations().filter(pk=self.row.pk).exists()

    def shown(self) -> list[tuple[Clip, Span]]:
        """A film does not record which part of a clip it has, so all of it counts."""
        return [(clip, Span(0, clip.duration_s or 0)) for clip in self.row.clips.all()]

    def video(self) -> AbstractContextManager[Path]:
        if not files.has_its_video(self.row):
            raise FileNotFoundError
        return store.local_copy(self.row.key) if self.row.key else nullcontext(files.video_path(self.row))

    def thumbnail(self) -> bytes:
        side_file = self.row.side_files.filter(suffix=SideFile.Suffix.THUMBNAIL).first()
        return bytes(side_file.content) if side_file else b""
