"""Django's settings, one subject to a file. docs/reference/running.md lists their variables."""

from wildlife_site.settings.database import *  # noqa: F403
from wildlife_site.settings.logs import *  # noqa: F403
from wildlife_site.settings.pipeline import *  # noqa: F403
from wildlife_site.settings.places import *  # noqa: F403
from wildlife_site.settings.security import *  # noqa: F403
from wildlife_site.settings.site import *  # noqa: F403
from wildlife_site.settings.task_queue import *  # noqa: F403
from wildlife_site.settings.theme import *  # noqa: F403
