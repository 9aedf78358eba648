from django.apps import AppConfig
from django.conf import settings


class StreamingConfig(AppConfig):
    name = "streaming"
    verbose_name = "Publishing"

    def ready(self) -> None:
        from clips.publishing.reconciler import KINDS, Kind
        from clips.publishing.withdrawal import Files
        from streaming.broadcast import copies
        from streaming.compilation import files, queries
        from streaming.info_cards import making
        from streaming.models import Compilation

        KINDS.append(Kind(Files(Compilation, queries.published_compilations, "clips", files.move)))
        KINDS.append(Kind(remake=copies.remake_outdated, remake_every_s=2 * settings.OFTEN_S))
        KINDS.append(Kind(remake=making.ask_for_refresh, remake_every_s=settings.SELDOM_S / 4))
