"""The limits that Linux control groups set on this process, as containers and schedulers do.

Groups are nested, and a limit on any group above the process's own binds it too. Versions 1 and 2
of the kernel's interface keep the same facts in different files.
"""

import functools
import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_OWN_PROCESS = Path("/proc/self")
# The limit, the memory in use, and the prefix of the totals in memory.stat; version 2 comes first.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ""),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
)
_NO_LIMIT = 2**62  # Version 1 writes a number just under 2**63, where version 2 writes "max".


def memory_left() -> float:
    """Bytes that can still be taken before some group reaches its limit."""
    left = math.inf
    for group in _groups("memory"):
        for limit_file, usage_file, prefix in _MEMORY_FILES:
            if (limit := _numbers(group / limit_file)) and limit[0] < _NO_LIMIT:
                # The kernel drops cached files before it lets a group run out.
                words = _text(group / "memory.stat").split()
                totals = dict(zip(words[::2], words[1::2], strict=False))
                cached = sum(
                    int(totals.get(f"{prefix}{kind}_file", 0)) for kind in ("active", "inactive")
                )
                left = min(left, limit[0] - max(0, sum(_numbers(group / usage_file)) - cached))
    return left


def cpu_quota() -> float:
    """How many cores' worth of time the strictest group allows."""
    cores = math.inf
    for group in _groups("cpu"):
        version_1 = _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        match _numbers(group / "cpu.max") or version_1:
            case [quota, period]:  # With no quota, only the period is a whole number.
                cores = min(cores, quota / period)
    return cores


@functools.cache
def _groups(controller: str) -> list[Path]:
    """The folders of the process's own group and of those above it, as far as they are mounted."""
    folders = []
    for line in _text(_OWN_PROCESS / "cgroup").splitlines():
        _, controllers, own = line.split(":", 2)
        if controllers and controller not in controllers.split(","):
            continue
        for root, mount_point in _mounts(controller if controllers else None):
            # A container may see its own group as the top of the mount.
            inside = PurePosixPath(own).is_relative_to(root)
            below = PurePosixPath(own).relative_to(root) if inside else PurePosixPath()
            folders += [mount_point / part for part in (below, *below.parents)]
    return folders


def _mounts(controller: str | None) -> Iterator[tuple[str, Path]]:
    """Which group is mounted where, for a controller of version 1, or with None for version 2."""
    for line in _text(_OWN_PROCESS / "mountinfo").splitlines():
        mount, _, filesystem = (part.split() for part in line.partition(" - "))
        kind, options = filesystem[0], filesystem[-1].split(",")
        if (kind == "cgroup" and controller in options) if controller else kind == "cgroup2":
            yield mount[3], Path(mount[4])


def _numbers(path: Path) -> list[int]:
    return [int(word) for word in _text(path).split() if word.isdecimal()]


def _text(path: Path) -> str:
    try:
        return path.read_text(errors="surrogateescape")
    except OSError:  # Another system, or a controller that this group does not have.
        return ""
