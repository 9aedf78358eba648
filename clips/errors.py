"""Errors that say whether trying again can help. Any other exception is a passing fault."""


class Impossible(Exception):
    """Another try cannot help. The message is for the user."""


class BadFootage(Impossible):
    """The file itself is at fault."""


class Outage(Exception):
    """Something that the work needs is away, busy or full. The work waits, and no attempt is counted."""


class FileMoved(Outage):
    """A file was published or withdrawn while it was being read."""


class ModelUnavailable(Exception):
    """A model cannot be fetched or loaded, or gave a wrong answer in its trial."""


def in_words(error: Exception) -> str:
    """An error's message, without its number or the file's name."""
    return f"{error.strerror}." if isinstance(error, OSError) and error.strerror else str(error)
