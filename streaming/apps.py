from django.apps import AppConfig


class StreamingConfig(AppConfig):
    name = "streaming"
    verbose_name = "Publishing"

    def ready(self) -> None:
        from clips.publishing import withdrawal
        from streaming.compilation import files, queries
        from streaming.models import Compilation

        withdrawal.KINDS.append(
            withdrawal.Kind(Compilation, queries.published_compilations, "clips", files.move)
        )
