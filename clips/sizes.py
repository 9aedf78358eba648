def in_units(size: float) -> str:
    """In powers of 1000, as cards and disks are sold."""
    for unit in ("bytes", "kB", "MB", "GB", "TB"):
        if size < 999.5 or unit == "TB":
            break
        size /= 1000
    return f"{size:.3g} {unit}"
