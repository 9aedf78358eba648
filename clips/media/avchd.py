"""An AVCHD camcorder keeps the recording time inside the picture stream, in a message marked MDPM."""

MARK = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM"
# Each entry is a tag and four bytes. These hold the zone, year and month; and the day and time.
ENTRY_BYTES, YEAR_AND_MONTH, DAY_AND_TIME = 5, 0x18, 0x19


def created(packet: bytes) -> str:
    """Wall time in ISO 8601, or nothing."""
    # H.264 puts a 3 after any two zeros.
    message = packet.partition(MARK)[2][:1000].replace(b"\0\0\3", b"\0\0")
    starts = range(1, len(message) - ENTRY_BYTES + 1, ENTRY_BYTES)[: message[0] if message else 0]
    entries = {message[at]: message[at + 1 : at + ENTRY_BYTES] for at in starts}
    if not {YEAR_AND_MONTH, DAY_AND_TIME} <= entries.keys():
        return ""
    # Each half of a byte is one decimal digit.
    digits = (entries[YEAR_AND_MONTH][1:] + entries[DAY_AND_TIME]).hex(" ").split()
    return "{}{}-{}-{}T{}:{}:{}".format(*digits)
