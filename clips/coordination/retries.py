"""The one rule for how long to wait after a failure."""


def wait_after(failures: int, first: float, longest: float) -> float:
    """The wait doubles with each failure in a row. It is in the same unit as `first` and `longest`."""
    return min(first * 2 ** min(failures - 1, 30), longest)
