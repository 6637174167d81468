"""The records of a run's frames, of which a live run keeps the older ones compressed."""

import pickle
import threading
import zlib
from bisect import bisect_left
from operator import attrgetter
from typing import NamedTuple

from engage_fw.records.faces import FrameRecord

FRAMES_IN_A_PACK = 60


class _Pack(NamedTuple):
    first_s: float
    last_s: float
    content: bytes


class FrameLog:
    """One thread appends in order of time, and any may read."""

    def __init__(self) -> None:
        self._packs: list[_Pack] = []
        self._recent: list[FrameRecord] = []
        self._lock = threading.Lock()

    def __len__(self) -> int:
        with self._lock:
            return len(self._packs) * FRAMES_IN_A_PACK + len(self._recent)

    def append(self, record: FrameRecord) -> None:
        with self._lock:
            self._recent.append(record)

    def between(self, start_s: float, end_s: float) -> list[FrameRecord]:
        with self._lock:
            packs = [p for p in self._packs if p.first_s < end_s and p.last_s >= start_s]
            recent = list(self._recent)
        unpacked = (each for pack in packs for each in pickle.loads(zlib.decompress(pack.content)))
        return [each for each in (*unpacked, *recent) if start_s <= each.time_s < end_s]

    def pack_before(self, time_s: float) -> None:
        """The packs stay in memory, because a track of a person must not reach the disk."""
        with self._lock:
            while bisect_left(self._recent, time_s, key=attrgetter("time_s")) >= FRAMES_IN_A_PACK:
                oldest = self._recent[:FRAMES_IN_A_PACK]
                content = zlib.compress(pickle.dumps(oldest))
                self._packs.append(_Pack(oldest[0].time_s, oldest[-1].time_s, content))
                del self._recent[:FRAMES_IN_A_PACK]
