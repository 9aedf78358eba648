"""Turns events into few messages, and sends them through Apprise or by e-mail.

Each event that a rule wants waits in one group. When a group is due, all of it goes as one message.
"""

import logging
import math
import smtplib
import ssl
import time
from datetime import timedelta
from functools import cached_property

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.utils import timezone

from clips.errors import in_words
from clips.json_values import from_json
from clips.media.recording_time import TimeSource
from clips.models import CardImport, Clip, Event
from species.sightings.events import Announcement, Reason
from wildlife_site.delivery import notification_texts
from wildlife_site.delivery.filters import Filter
from wildlife_site.delivery.models import Email, PersonSubscriber
from wildlife_site.delivery.notification_texts import Note
from wildlife_site.delivery.sender import TIMEOUT_S, Sender, Undelivered

Rule = PersonSubscriber.Rule
# Sightings in old footage get a notification if one of them meets a rule, or if there are this many.
BACKLOG, MANY_SIGHTINGS = "backlog", 10
MOST_WAITING = 10_000
# The first that matches is the reason. A server's own words are not repeated, as they may hold the login.
MAIL_FAULTS = {
    smtplib.SMTPAuthenticationError: (
        "The mail server refuses the user name or password. Many want a special “app password”."
    ),
    smtplib.SMTPSenderRefused: "The mail server will not send from that address, or wants a password first.",
    smtplib.SMTPRecipientsRefused: "The mail server will not send to that address.",
    smtplib.SMTPNotSupportedError: "The mail server does not offer that security, or takes no password.",
    ssl.SSLCertVerificationError: "The mail server's certificate is not trusted. Check the server's name.",
    ssl.SSLError: "No secure connection could be made. Check the security and the port.",
    smtplib.SMTPServerDisconnected: "The mail server did not answer. Check the security and the port.",
    smtplib.SMTPException: "The mail server refused the message.",
    UnicodeError: "The server's name, the user name or the password has a letter that cannot be sent.",
}

# Apprise logs addresses, which hold keys.
logging.getLogger("apprise").propagate = False


def is_valid_address(address: str) -> bool:
    import apprise

    return apprise.Apprise.instantiate(address) is not None and len(apprise.Apprise(address)) == 1


class NotificationSender(Sender):
    @cached_property
    def filter(self) -> Filter:
        return Filter(self.row.area_ids, self.row.species, Event.Kind.values)

    def step(self) -> bool:
        events, cursor = self.filter.after(self.row.cursor)
        for event in events:
            if group := self._group_of(event):
                ids = self.row.waiting.setdefault(group, [])
                if len(ids) < MOST_WAITING and event.pk not in ids:
                    ids.append(event.pk)
        if cursor != self.row.cursor:
            self.row.note(cursor=cursor, waiting=self.row.waiting)
            return True
        for group in filter(self._is_due, list(self.row.waiting)):
            self._send(group, self._note_for(group))
        if Rule.DIGEST in self.row.rules and self._digest_is_due():
            self._send(Rule.DIGEST, notification_texts.digest(self.filter))
        return False

    def send_test(self) -> None:
        self._notify(notification_texts.for_a_test(self.row.areas))

    def _group_of(self, event: Event) -> str | None:
        if event.kind not in Event.SIGHTINGS:
            return event.kind if _rule_for(event.kind) in self.row.rules else None
        if event.details["is_backlog"]:
            return BACKLOG if event.change == Event.Change.NEW and self._sighting_cool_downs() else None
        return self._rule_met_by(event)

    def _rule_met_by(self, event: Event) -> str | None:
        reasons = list(map(str, from_json(Announcement, event.details).reasons))
        if self.row.species and event.change == Event.Change.NEW:  # its own species are its allowlist
            reasons.append(Rule.ALLOWLISTED.value)
        return next((rule.value for rule in Rule if rule in reasons and rule in self.row.rules), None)

    def _note_for(self, group: str) -> Note | None:
        waiting = list(Event.objects.filter(pk__in=self.row.waiting[group]).select_related("area"))
        if not waiting:  # they have been deleted since
            return None
        if group == Event.Kind.DAILY:
            return notification_texts.about_the_day(waiting)
        if group in Event.Kind.values:
            return notification_texts.about_trouble(waiting)
        if group == BACKLOG and len(waiting) < MANY_SIGHTINGS and not any(map(self._rule_met_by, waiting)):
            return None
        return notification_texts.about_sightings(waiting)

    def _sighting_cool_downs(self) -> list[int]:
        return [self.row.rules[reason] for reason in Reason if reason in self.row.rules]

    def _is_due(self, group: str) -> bool:
        cool_down_min = self.row.rules.get(_rule_for(group), min(self._sighting_cool_downs(), default=0))
        # It is negative if the clock has been set back.
        since_s = time.time() - self.row.sent_at.get(group, 0)
        if not (ids := self.row.waiting[group]):
            return False
        if 0 <= since_s < 60 * cool_down_min:
            return group in Event.TROUBLES and _ends_what_was_told(ids)
        return group != BACKLOG or _backlog_is_through()

    def _digest_is_due(self) -> bool:
        if self.row.sent_at.get(Rule.DIGEST, math.inf) > time.time():  # it is new, or the clock was set back
            self.row.note(sent_at=self.row.sent_at | {Rule.DIGEST: time.time()})
        morning = notification_texts.latest_morning()
        monday_morning = morning - timedelta(days=morning.weekday())
        return self.row.sent_at[Rule.DIGEST] < monday_morning.timestamp()

    def _send(self, group: str, note: Note | None) -> None:
        waiting = {name: ids for name, ids in self.row.waiting.items() if name != group}
        if note:
            self._notify(note)
            sent_at = self.row.sent_at | {group: time.time()}
            self.row.note(waiting=waiting, sent_at=sent_at, delivered_at=timezone.now(), error="")
        else:
            self.row.note(waiting=waiting)

    def _notify(self, note: Note) -> None:
        import apprise
        from apprise.attachment.memory import AttachMemory

        service = apprise.Apprise(self.row.address)
        has_picture = note.jpeg and all(base.attachment_support for base in service)
        picture = AttachMemory(note.jpeg, name="snapshot.jpg", mimetype="image/jpeg") if has_picture else None
        if not service.notify(note.body, note.title, body_format=apprise.NotifyFormat.TEXT, attach=picture):
            raise Undelivered("The service cannot be reached, or refused the message. Check the address.")


class EmailSender(NotificationSender):
    """Sends the same messages through the user's own mail server."""

    def _notify(self, note: Note) -> None:
        row = self.row
        server = get_connection(
            "django.core.mail.backends.smtp.EmailBackend",
            host=row.address,
            port=row.port or Email.USUAL_PORTS[row.security],
            username=row.username,
            password=row.password,
            use_tls=row.security == Email.Security.STARTTLS,
            use_ssl=row.security == Email.Security.TLS,
            timeout=TIMEOUT_S,
        )
        sender = row.sender or (row.username if "@" in row.username else row.recipient)
        subject = " ".join(note.title.split())
        message = EmailMessage(subject, note.body, sender, [row.recipient], connection=server)
        if note.jpeg:
            message.attach("snapshot.jpg", note.jpeg, "image/jpeg")
        try:
            message.send()
        except (OSError, UnicodeError) as error:
            reasons = (reason for kind, reason in MAIL_FAULTS.items() if isinstance(error, kind))
            unreachable = f"The mail server cannot be reached. {in_words(error)}"
            raise Undelivered(next(reasons, unreachable)) from None


def _rule_for(group: str) -> str:
    return Rule.TROUBLE if group in Event.Kind.values and group != Event.Kind.DAILY else group


def _ends_what_was_told(waiting_ids: list[int]) -> bool:
    """Someone who has heard of trouble does not wait for the cool-down to hear that it is over."""
    waiting = Event.objects.filter(pk__in=waiting_ids)
    untold = waiting.filter(change=Event.Change.NEW).values("subject")
    return waiting.filter(change=Event.Change.ENDED).exclude(subject__in=untold).exists()


def _backlog_is_through() -> bool:
    """A live camera's visits never end, so they do not count."""
    from_files = Clip.objects.exclude(time_source=TimeSource.LIVE)
    newest = from_files.values_list("arrived_at", flat=True).first()
    has_just_come = newest and abs(timezone.now() - newest).total_seconds() < settings.BLIP_S / 2
    imports = CardImport.objects.filter(finished_at=None, started_at__gt=timezone.now() - timedelta(days=1))
    return not (has_just_come or from_files.at_work().exists() or imports.exists())
