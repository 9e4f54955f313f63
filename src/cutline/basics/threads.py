"""NumPy releases the interpreter lock, so large arrays are worked on by all cores."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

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
