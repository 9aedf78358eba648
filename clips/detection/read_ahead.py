from collections import deque
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
DEPTH = 8


def read_ahead(items: Iterator[Item]) -> Generator[Item, None, None]:
    """Decodes in another thread while the detector runs."""
    with ThreadPoolExecutor(1, "decoder") as thread:
        coming = deque(thread.submit(next, items, None) for _ in range(DEPTH))
        try:
            while (item := coming.popleft().result()) is not None:
                coming.append(thread.submit(next, items, None))
                yield item
        finally:
            thread.shutdown(cancel_futures=True)
