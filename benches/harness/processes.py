"""Watches a process and its descendants through Linux's /proc."""

import contextlib
import os
import re
import signal
import time
from collections.abc import Iterator
from pathlib import Path

from harness.child import EXIT_SECONDS
from harness.subject import MEGABYTE
from harness.timing import PAUSE_SECONDS

# Positions in /proc/PID/stat, counted from the field after the program's name.
STATE, PARENT, USER_TICKS, SYSTEM_TICKS, RESIDENT_PAGES = 0, 1, 11, 12, 21

IDLE_SHARE = 0.05
BUSY_SECONDS = 60


def resident_bytes(pid: int, server: Path) -> tuple[int, int]:
    """Returns the memory of a tool's own processes, and that of the language server under it."""
    every = dict(family(pid))
    served = {member for it in every if runs(it, server) for member, _ in family(it)}
    sizes = {it: int(every[it][RESIDENT_PAGES]) * os.sysconf("SC_PAGE_SIZE") for it in every}
    of_server = sum(size for it, size in sizes.items() if it in served)
    return sum(sizes.values()) - of_server, of_server


def wait_until_idle(pid: int) -> None:
    """Returns after a whole pause without background work, or gives up after a minute."""
    start, used = time.monotonic(), cpu_seconds(pid)
    quiet_since = start
    while (now := time.monotonic()) < min(quiet_since + PAUSE_SECONDS, start + BUSY_SECONDS):
        time.sleep(0.5)
        before, used = used, cpu_seconds(pid)
        if used - before > IDLE_SHARE * (time.monotonic() - now):
            quiet_since = time.monotonic()


def end(pid: int) -> None:
    """Ends a process that is not our child, and waits for its descendants too."""
    members = [member for member, _ in family(pid)]
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)
    deadline = time.monotonic() + EXIT_SECONDS
    while (members := list(filter(is_alive, members))) and time.monotonic() < deadline:
        time.sleep(0.05)
    for member in members:
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, signal.SIGKILL)


def cpu_seconds(pid: int) -> float:
    ticks = sum(int(it[USER_TICKS]) + int(it[SYSTEM_TICKS]) for _, it in family(pid))
    return ticks / os.sysconf("SC_CLK_TCK")


def family(pid: int) -> Iterator[tuple[int, list[str]]]:
    """Yields the process and its descendants, each with its status."""
    every = {
        int(it): fields
        for it in os.listdir("/proc")
        if it.isdigit() and (fields := status(int(it)))
    }
    pending = [pid] if pid in every else []
    for member in pending:
        yield member, every[member]
        pending += [it for it, fields in every.items() if int(fields[PARENT]) == member]


def runs(pid: int, program: Path) -> bool:
    """A script is its interpreter's first argument."""
    words = read(pid, "cmdline").split("\0")[:2]
    return any(os.path.realpath(word) == os.path.realpath(program) for word in words)


def is_alive(pid: int) -> bool:
    fields = status(pid)
    return bool(fields) and fields[STATE] != "Z"


def status(pid: int) -> list[str]:
    return read(pid, "stat").rpartition(")")[2].split()


def read(pid: int, name: str) -> str:
    """Returns nothing for a process that is gone."""
    try:
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    except (FileNotFoundError, ProcessLookupError):
        return ""


def megabytes(pid: int, *kinds: str) -> float:
    sizes = re.findall(r"(\w+): +(\d+) kB", Path(f"/proc/{pid}/smaps_rollup").read_text())
    return sum(int(size) for kind, size in sizes if kind in kinds) * 1024 / MEGABYTE
