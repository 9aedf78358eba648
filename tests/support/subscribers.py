from wildlife_site.delivery.dispatcher import sender_for
from wildlife_site.delivery.models import Notifier


def catch_up(row):
    row.refresh_from_db()
    sender = sender_for(row)
    try:
        while sender.step():
            pass
    finally:
        sender.close()


def notifier(hook, **rules):
    return Notifier.objects.create(name="Phone", address=f"json://{hook.address}", rules=rules)
