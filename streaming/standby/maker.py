"""Has the standby loop made, off the director's thread, whenever the channel's settings call for another."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from clips.errors import Outage
from streaming.models import Channel
from streaming.standby import loop, own_video


class StandbyMaker:
    def __init__(self, on_made: Callable[[], None]) -> None:
        self._on_made, self._maker = on_made, ThreadPoolExecutor(1, "standby")
        self._coming: Future[loop.Standby] | None = None

    @property
    def is_busy(self) -> bool:
        return self._coming is not None and not self._coming.done()

    def newly_made(self, channel: Channel, have: loop.Standby | None) -> loop.Standby | None:
        """Raises whatever making it did. The next call tries again."""
        if self._coming and self._coming.done():
            made, self._coming = self._coming, None
            if (error := made.exception()) and channel.standby_key and not isinstance(error, Outage):
                Channel.change(standby_key="", standby_note="It is not used: it could not be encoded.")
                if isinstance(error, FileNotFoundError):
                    own_video.check_again()
            return made.result() if made.result().profile == channel.profile else None
        if not (self._coming or (have and have.suits(channel))):
            self._coming = self._maker.submit(loop.load if have else loop.load_first, channel)
            self._coming.add_done_callback(lambda made: made.exception() or self._on_made())
        return None
