"""What this machine has to give, within the limits of the process's cgroups."""

import math
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import psutil

GB = 1 << 30
_CGROUPS = Path("/sys/fs/cgroup")
_MEMBERSHIP = Path("/proc/self/cgroup")
# The limit, the usage, and the part of the usage that the kernel can reclaim: cgroup v2, then v1.
_MEMORY_FILES = (
    ("memory.max", "memory.current", ("inactive_file", "active_file")),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_inactive_file", "total_active_file")),
)


def gigabytes(size: float) -> str:
    return f"{size / GB:,.1f} GB" if size < 1e21 else f"{size / GB:.0e} GB"


def _words(path: Path) -> list[str]:
    try:
        return path.read_text().split()
    except OSError:
        return []


def _figure(words: list[str], name: str) -> int:
    return int(words[words.index(name) + 1]) if name in words else 0


def _cgroups(controller: str) -> Iterator[Path]:
    """This process's groups and their ancestors, any of which may set a limit."""
    for line in _words(_MEMBERSHIP):
        controllers, _, group = line.partition(":")[2].partition(":")
        if not controllers or controller in controllers.split(","):
            relative = Path(group.lstrip("/"))
            yield from (_CGROUPS / controllers / level for level in (relative, *relative.parents))


@cache
def _memory_limits() -> list[tuple[int, Path, tuple[str, ...]]]:
    return [
        (int(limit), group / usage_file, reclaimable)
        for group in _cgroups("memory")
        for limit_file, usage_file, reclaimable in _MEMORY_FILES
        for limit in _words(group / limit_file)
        if limit.isdigit() and int(limit) < 1 << 60
    ]


def available_memory() -> int:
    available = psutil.virtual_memory().available
    for limit, usage_file, reclaimable in _memory_limits():
        stat = _words(usage_file.with_name("memory.stat"))
        used = sum(map(int, _words(usage_file))) - sum(_figure(stat, name) for name in reclaimable)
        available = min(available, limit - used)
    return max(available, 0)


def held_memory(pid: int) -> int:
    """Resident bytes that no file backs; 0 for a process that is gone."""
    try:
        memory = psutil.Process(pid).memory_info()
    except psutil.NoSuchProcess:
        return 0
    return memory.rss - memory.shared


def is_asleep(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_SLEEPING
    except psutil.NoSuchProcess:
        return False


def mapped_memory() -> int:
    """What RLIMIT_DATA counts for this process, and its stack."""
    return psutil.Process().memory_info().data


def oom_kills() -> int:
    return _figure(_words(Path("/proc/vmstat")), "oom_kill")


def cores() -> int:
    count = len(os.sched_getaffinity(0))
    for group in _cgroups("cpu"):
        quota = _words(group / "cpu.max")
        quota = quota or _words(group / "cpu.cfs_quota_us") + _words(group / "cpu.cfs_period_us")
        if len(quota) == 2 and quota[0].isdigit():
            count = min(count, math.ceil(int(quota[0]) / int(quota[1])))
    return count
