"""What must follow at once when a clip may no longer go out, or may again."""

from contextlib import suppress

from celery import current_app
from django.db import transaction
from kombu.exceptions import OperationalError as BrokerError

from clips.coordination import activity
from clips.models.footage import ClipQuerySet
from clips.publishing import withdrawal


def follow(clips: ClipQuerySet) -> None:
    """Once the change is committed, the channel is told of it, and the clips' files are moved."""
    wake_channel()
    withdrawal.follow(clips)


def wake_channel() -> None:
    """It reads the database each second anyway, so a lost message costs only that."""

    def send() -> None:
        activity.count(activity.COMMANDS)
        # One try: waiting for a Redis that is away would hold up the withdrawal of the files.
        broker = current_app.connection_for_write(transport_options={"max_retries": 0})
        with suppress(BrokerError), broker:
            options = {"queue": "stream", "expires": 5, "ignore_result": True, "connection": broker}
            current_app.send_task("wildlife.wake_playout", **options)

    transaction.on_commit(send)
