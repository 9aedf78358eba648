import hashlib


def fingerprint(facts: object) -> str:
    """A hash of plain values, by which to tell later whether any has changed."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()
