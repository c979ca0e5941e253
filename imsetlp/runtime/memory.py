"""How much memory this process may still take."""

from imsetlp.runtime import cgroups

_TOO_SMALL_TO_ASK = 2**24  # Asking the system takes longer than filling this many bytes.
_USABLE_SHARE = 0.8  # The rest is left for what the estimates of size leave out.


def available_memory() -> int:
    """Bytes left under the tightest of the machine's, the container's and the process's limits."""
    import psutil

    process = psutil.Process()
    room = [psutil.virtual_memory().available, cgroups.memory_left()]
    if hasattr(psutil, "RLIMIT_AS"):
        address_space, _ = process.rlimit(psutil.RLIMIT_AS)
        if address_space != psutil.RLIM_INFINITY:
            room.append(address_space - process.memory_info().vms)
    return int(max(0, min(room)))


def fits_in_memory(size: float) -> bool:
    """Whether `size` more bytes can be taken with some to spare."""
    return size < _TOO_SMALL_TO_ASK or size < _USABLE_SHARE * available_memory()


def in_units(size: float) -> str:
    """A number of bytes, for a message."""
    for unit in ("KiB", "MiB", "GiB", "TiB"):
        size /= 1024
        if size < 1024:
            return f"{size:.1f} {unit}"
    return "over 1,000 TiB"
