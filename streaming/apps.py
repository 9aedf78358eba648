from django.apps import AppConfig


class StreamingConfig(AppConfig):
    name = "streaming"
    verbose_name = "Publishing"

    def ready(self) -> None:
        from clips.storage import withdrawal
        from streaming.compilation import files
        from streaming.models import Compilation

        withdrawal.KINDS.append(
            withdrawal.Kind(Compilation, Compilation.objects.published, "clips", files.move)
        )
