"""NumPy releases the interpreter lock, so large arrays are worked on by all cores. A fork loses all threads."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from cutline.basics.errors import InputError

Item = TypeVar("Item")
Out = TypeVar("Out")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_ROWS_WORTH_A_THREAD = 300_000
_ROWS_IN_CACHE = 2**16


def in_parallel(work: Callable[[Item], Out], items: Sequence[Item], rows: float) -> list[Out]:
    """`work` on each item; `rows` is the size of the whole job."""
    if len(items) < 2 or CORES < 2 or rows < _ROWS_WORTH_A_THREAD:
        return list(map(work, items))
    # A pool for each job, as one that was kept would not survive a fork.
    with ThreadPoolExecutor(min(CORES, len(items))) as pool:
        return list(pool.map(work, items))


def in_chunks(work: Callable[[slice], Out], rows: int, chunk: int = _ROWS_IN_CACHE) -> list[Out]:
    """`work` on consecutive slices of `rows`, each small enough to stay in the processor's cache."""
    chunks = [slice(start, min(start + chunk, rows)) for start in range(0, rows, chunk)]
    if len(chunks) < 16:
        return [work(piece) for piece in chunks]
    share = -(-len(chunks) // CORES)
    runs = [chunks[start : start + share] for start in range(0, len(chunks), share)]
    return [out for run in in_parallel(lambda run: [work(piece) for piece in run], runs, rows) for out in run]


class _Fork:
    """Polars starts its threads once. A forked child has none of them, and would wait for them forever."""

    had_threads = False
    lost_threads = False

    @classmethod
    def before(cls) -> None:
        cls.had_threads = cls.lost_threads or ("polars" in sys.modules and _polars_has_threads())

    @classmethod
    def in_child(cls) -> None:
        cls.lost_threads = cls.had_threads


def _polars_has_threads() -> bool:
    """True also where the system does not name its threads."""
    names = []
    for path in Path("/proc/self/task").glob("*/comm"):
        with suppress(OSError):  # The thread has just ended.
            names.append(path.read_bytes())
    return not names or any(re.match(rb"polars-[0-9]|async-executor|tokio", name) for name in names)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_Fork.before, after_in_child=_Fork.in_child)


def polars_would_hang() -> bool:
    return _Fork.lost_threads


def check_not_forked() -> None:
    """Call it before any work that Polars may hand to its threads."""
    if polars_would_hang():
        raise InputError(
            "This needs Polars, which hangs in a process that was forked after its parent used it. "
            "Start the processes with spawn, as in multiprocessing.get_context('spawn').Pool()."
        )
