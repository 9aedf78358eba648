"""Looks into ffmpeg's connection. Linux only: elsewhere a stall is slower to notice, and a pull to act."""

import ctypes
import os
import socket
import struct
from contextlib import suppress
from pathlib import Path

SYS_PIDFD_GETFD = 438


def unacknowledged_bytes(pid: int) -> int:
    with suppress(OSError):
        own = set(_sockets_of(pid).values())
        for table in ("tcp", "tcp6") if own else ():
            for line in Path(f"/proc/{pid}/net/{table}").read_text().splitlines()[1:]:
                columns = line.split()
                if f"socket:[{columns[9]}]" in own:
                    return int(columns[4].partition(":")[0], 16)
    return 0


def drop_unsent_on_exit(pid: int) -> None:
    """Otherwise the system goes on sending megabytes after the process is killed."""
    with suppress(OSError):
        for number in _sockets_of(pid):
            process = os.pidfd_open(pid)
            copy = ctypes.CDLL(None).syscall(SYS_PIDFD_GETFD, process, number, 0)
            os.close(process)
            if copy >= 0:
                with socket.socket(fileno=copy) as connection:
                    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def _sockets_of(pid: int) -> dict[int, str]:
    targets = {int(link.name): str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()}
    return {number: target for number, target in targets.items() if target.startswith("socket:")}
