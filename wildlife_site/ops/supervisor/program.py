from dataclasses import dataclass


@dataclass(frozen=True)
class Program:
    """What one service runs."""

    name: str
    command: list[str]
    is_python: bool = True  # then the command starts with a module, as it would after `python -m`
    niceness: int = 0
    # Work is resumable and the database is the record, so there is nothing to wait for.
    stop_signal: str = "KILL"
