"""Overlapping the steps of a run, in bounded memory."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from engage_fw.records.frames import Frame

Item = TypeVar("Item")
Batches = Generator[list[Item], None, None]
BATCH_BYTES, BATCH_FRAMES = 12_000_000, 8


def side_by_side() -> int:
    """How many frames to decode at once. Decoding is up to half of a run's work."""
    return min(max(2, (os.cpu_count() or 1) // 2), 8)


def in_order(
    started: Iterator[Future[Item | None]], depth: int, first: int = 0
) -> Generator[Item, None, None]:
    """The results that are not None, with `depth` jobs under way.

    That many start at once, before any result is asked for, or `first` if that is more.
    """
    pending = deque(islice(started, max(depth, first)))

    def results() -> Generator[Item, None, None]:
        while pending:
            item = pending.popleft().result()
            pending.extend(islice(started, max(0, depth - len(pending))))
            if item is not None:
                yield item

    return results()


def read_ahead(items: Generator[Item, None, None]) -> Generator[Item, None, None]:
    """The same items. Another thread makes the next one while the caller has this one."""
    try:
        with ThreadPoolExecutor(1, "engage-ahead") as thread:
            coming = thread.submit(next, items, None)
            while (item := coming.result()) is not None:
                coming = thread.submit(next, items, None)
                yield item
    finally:
        items.close()


def in_batches(frames: Iterable[Frame]) -> Iterator[list[Frame]]:
    batch: list[Frame] = []
    for frame in frames:
        batch.append(frame)
        if len(batch) == BATCH_FRAMES or sum(each.pixels.nbytes for each in batch) > BATCH_BYTES:
            yield batch
            batch = []
    if batch:
        yield batch
