"""Overlapping the steps of a run, in bounded memory."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from engage_fw.records.frames import Frame

Item = TypeVar("Item")
BATCH_BYTES, BATCH_FRAMES = 24_000_000, 8


def read_ahead(items: Generator[Item, None, None], depth: int = 2) -> Generator[Item, None, None]:
    """The same items, made in another thread up to `depth` ahead."""
    pool = ThreadPoolExecutor(1, "engage-ahead")
    try:
        pending = deque(pool.submit(next, items, None) for _ in range(depth))
        while (item := pending.popleft().result()) is not None:
            pending.append(pool.submit(next, items, None))
            yield item
    finally:
        pool.shutdown(cancel_futures=True)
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
