"""Several readers of one video, so that its frames are decoded side by side, and seldom twice.

A reader that has decoded a sample stays there for a while. A burst after that sample then goes on
from it, and need not start again from the keyframe.
"""

import math
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor

from engage_fw.media.container import Media
from engage_fw.media.prefetch import in_order, side_by_side
from engage_fw.media.video import video_reader
from engage_fw.records.frames import Frame
from engage_fw.records.spans import Span

FEWEST_READERS, MOST_READERS = 2, 12
# Of all readers together. Each takes 12 bytes for a pixel, and its index up to 130 for a frame.
HELD_PIXELS, INDEXED_FRAMES = 13_000_000, 600_000


def _affordable_readers(media: Media) -> int:
    frames = len(media.video.times_s) if media.video else 0
    count = min(HELD_PIXELS // max(1, media.frame_pixels), INDEXED_FRAMES // max(1, frames))
    return min(max(FEWEST_READERS, count), MOST_READERS)


class _Reader:
    """Does its jobs in the order in which they were made, whichever threads run them."""

    def __init__(self, media: Media, for_samples: bool) -> None:
        self.video, self.for_samples, self.reached_s = video_reader(media), for_samples, -math.inf
        self._latest: threading.Event | None = None

    def job(self, time_s: float) -> Callable[[], Frame | None]:
        earlier, done = self._latest, threading.Event()
        self._latest, self.reached_s = done, time_s

        def decode() -> Frame | None:
            try:
                if earlier:
                    earlier.wait()
                return self.video.frame_at(time_s)
            finally:
                done.set()

        return decode


class ReaderPool:
    """For one pass over the video. Any thread may ask it."""

    def __init__(self, media: Media) -> None:
        self._media, self._lock = media, threading.Lock()
        self._readers: list[_Reader] = []
        self._most = _affordable_readers(media)
        self._at_once = min(side_by_side(), self._most)
        self._threads = ThreadPoolExecutor(self._at_once, "engage-decode")

    @property
    def unreadable(self) -> list[Span]:
        with self._lock:
            return [span for reader in self._readers for span in reader.video.unreadable]

    def frames(self, times: Iterable[float], head_start: bool) -> Generator[Frame, None, None]:
        jobs = (self._job(time_s, is_sample=True) for time_s in times)
        return in_order(map(self._threads.submit, jobs), self._at_once, 2 * self._most * head_start)

    def frame_near(self, time_s: float) -> Frame | None:
        return self._job(time_s, is_sample=False)()

    def _job(self, time_s: float, is_sample: bool) -> Callable[[], Frame | None]:
        with self._lock:
            return self._reader_for(time_s, is_sample).job(time_s)

    def _reader_for(self, time_s: float, is_sample: bool) -> _Reader:
        """Readers only go forwards. The nearest one past the keyframe has the least to decode."""
        behind = [reader for reader in self._readers if reader.reached_s <= time_s]
        behind.sort(key=lambda reader: reader.reached_s)
        if behind and behind[-1].reached_s >= self._media.keyframe_before(time_s):
            return behind[-1]
        own = [reader for reader in behind if reader.for_samples == is_sample]
        has_room = sum(reader.for_samples for reader in self._readers) < self._most
        if own and not (is_sample and has_room):
            # The latest samples may yet get a burst. Bursts come from threads that lag by turns.
            return own[0] if is_sample else own[-1]
        self._readers.append(_Reader(self._media, is_sample))
        return self._readers[-1]

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for reader in self._readers:
            reader.video.close()
