"""One timeline for a stream that drops and restarts, and whether its reader keeps up with it."""

import time

from engage_fw.records.spans import Span

SHORTEST_GAP_S = 5  # within one connection; a shorter pause may be a picture that stands still
STEP_BACK_S, LEAP_S = 1, 60  # beyond these, the sender has restarted its clock
LATEST_S = 4


class StreamClock:
    """Places packets on a timeline from zero, on which an outage takes as long as it lasted."""

    def __init__(self) -> None:
        self.reached_s = 0.0
        self.gaps: list[Span] = []
        self._offset_s = 0.0  # the newest
        self._offsets_s: dict[int, float] = {}  # by stream
        self._latest_s: dict[int, float] = {}  # by stream
        self._arrival: float | None = None

    @property
    def silent_s(self) -> float:
        """How long ago the last packet came."""
        return 0 if self._arrival is None else time.monotonic() - self._arrival

    @property
    def decoded_s(self) -> float:
        """The latest decoding time of any stream, which lags behind `reached_s`."""
        return max(self._latest_s.values(), default=self.reached_s)

    def connect(self, origin_s: float) -> None:
        """A new connection begins, at that time on the sender's clock."""
        if outage_s := self.silent_s:
            self.gaps.append(Span(self.reached_s, self.reached_s + outage_s))
            self.reached_s += outage_s
        self._offset_s, self._offsets_s, self._latest_s = self.reached_s - origin_s, {}, {}

    def _fits(self, stream: int, time_s: float) -> bool:
        earliest_s = self._latest_s.get(stream, time_s) - STEP_BACK_S
        return earliest_s <= time_s <= self.reached_s + self.silent_s + LEAP_S

    def offset_for(self, stream: int, sent_s: float, duration_s: float) -> float:
        """What to add to the times of a packet, given its decoding time on the sender's clock."""
        offset_s = self._offsets_s.get(stream, self._offset_s)
        if not self._fits(stream, sent_s + offset_s):
            # The streams reach a restart one after another, and the first sets the new offset.
            if not self._fits(stream, sent_s + self._offset_s):
                self._offset_s = self.reached_s - sent_s
            offset_s = self._offset_s
        time_s, self._offsets_s[stream] = sent_s + offset_s, offset_s
        if time_s > self.reached_s + SHORTEST_GAP_S:
            self.gaps.append(Span(self.reached_s, time_s))
        self._latest_s[stream], self._arrival = time_s, time.monotonic()
        self.reached_s = max(self.reached_s, time_s + min(duration_s, SHORTEST_GAP_S))
        return offset_s


class Pace:
    """Whether a reader has been slower than real time since it last had to wait for the stream.

    A backlog, as in a file that began an hour ago, is thus no reason to drop anything.
    """

    def __init__(self) -> None:
        self.caught_up(0)

    def caught_up(self, time_s: float) -> None:
        self._zero = time.monotonic() - time_s

    def is_late(self, time_s: float, reached_s: float) -> bool:
        return min(time.monotonic() - self._zero, reached_s) - time_s > LATEST_S
