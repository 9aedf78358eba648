"""Arithmetic on the width and height of pictures."""

Size = tuple[int, int]


def even(size: tuple[float, float]) -> Size:
    """Rounded down, since yuv420p needs even sides."""
    return max(2, int(size[0]) // 2 * 2), max(2, int(size[1]) // 2 * 2)


def scaled_to(size: Size, longest_side: int) -> Size:
    scale = longest_side / max(size)
    return max(2, round(size[0] * scale)), max(2, round(size[1] * scale))


def shrunk_to(size: Size, longest_side: int) -> Size:
    """Like `scaled_to`, but it never enlarges."""
    return scaled_to(size, min(longest_side, max(size)))
