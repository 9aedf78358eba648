import logging
import time
from collections.abc import Callable
from typing import NoReturn

from django.db import close_old_connections

logger = logging.getLogger(__name__)

LONGEST_WAIT_S = 30


def keep_doing(step: Callable[[], bool | None], every_s: float = 1) -> NoReturn:
    """A step that returns True is repeated at once. One that fails is logged, once, and tried again."""
    last_error = ""
    while True:
        began = time.thread_time()
        try:
            close_old_connections()
            has_more, last_error = step(), ""
        except Exception as error:
            if repr(error) != last_error:
                logger.exception("This will be tried again")
            has_more, last_error = False, repr(error)
        if not has_more:
            # A huge folder is looked at less often, rather than taking a core.
            time.sleep(min(LONGEST_WAIT_S, max(every_s, 10 * (time.thread_time() - began))))
