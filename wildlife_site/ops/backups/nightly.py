"""Backs up the records each night, and the media too where another disk has been chosen."""

from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from clips.coordination import leases
from clips.errors import Outage, in_words
from wildlife_site.ops.backups import backup_disk, backup_file
from wildlife_site.ops.backups.backup_file import BackupError
from wildlife_site.ops.models import BackupPlan
from wildlife_site.ops.supervisor import workers

JOB, HOUR = "backup", 3
TRY_AGAIN_AFTER, OVERDUE_AFTER = timedelta(hours=1), timedelta(hours=50)


def choose(*, is_nightly: bool, folder: str) -> None:
    """Raises BackupError for a folder that will not do."""
    chosen, before = Path(folder).expanduser(), BackupPlan.load()
    is_new = bool(folder) and str(chosen) != before.folder
    if is_new:  # not again for the same, or saving while its drive is away would fill the empty mount point
        backup_disk.prepare(chosen)
    BackupPlan.change(is_nightly=is_nightly, folder=str(chosen) if folder else "")
    if is_nightly and (is_new or before.error):
        ask_for_one()
    elif not is_nightly:
        BackupPlan.change(error="")


def ask_for_one() -> None:
    BackupPlan.change(is_asked_for=True)


def back_up_if_due() -> None:
    """Raises Taken while another backup is being made."""
    if not _is_due(BackupPlan.load()):
        return
    with leases.exclusive(JOB):
        if not _is_due(plan := BackupPlan.load()):
            return
        began = timezone.now()
        BackupPlan.change(is_asked_for=False, tried_at=began, unfinished_since=plan.unfinished_since or began)
        try:
            if plan.is_asked_for:
                backup_file.take_latest(backup_file.ASKED_FOR)
            else:
                backup_file.take_daily("nightly")
            if plan.folder:
                backup_disk.back_up(Path(plan.folder), is_nightly=not plan.is_asked_for)
        except (BackupError, Outage, OSError) as error:
            BackupPlan.change(error=in_words(error), unfinished_since=None)
        else:
            BackupPlan.change(
                error="", made_at=timezone.now(), took_media=bool(plan.folder), unfinished_since=None
            )


def is_under_way() -> bool:
    return leases.is_held(JOB)


def is_overdue(plan: BackupPlan) -> bool:
    """Backups have been begun for two days, and each was cut short or still hangs."""
    return plan.unfinished_since is not None and timezone.now() - plan.unfinished_since > OVERDUE_AFTER


def _is_due(plan: BackupPlan) -> bool:
    if plan.is_asked_for:
        return True
    if not plan.is_nightly or settings.DEMO or workers.have_just_started():
        return False
    now = timezone.localtime()
    tonight = now.replace(hour=HOUR, minute=0, second=0, microsecond=0)
    last_night = tonight if tonight <= now else tonight - timedelta(days=1)
    # A time that lies ahead was written before the clock was set back.
    is_made = plan.made_at and last_night <= plan.made_at <= now + timedelta(days=1) and not plan.error
    return not is_made and not (plan.tried_at and abs(now - plan.tried_at) < TRY_AGAIN_AFTER)
