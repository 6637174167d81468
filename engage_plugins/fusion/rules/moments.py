"""The highlights and the lows."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from engage_fw import AudioEvent, Moment, Span
from engage_plugins.fusion.rules.evidence import Evidence, Share

LENGTHS_S = (20, 30, 45, 60, 90, 120, 180, 300, 600)
LONGEST_HIGHLIGHT_S = 120
LEAST_DROP, LEAST_RISE = 0.15, 0.03
SURENESS = 0.6  # standard errors beyond the largest that chance is expected to give
APART_S = 10  # between two moments of one list: nearer ones tell the same story


class Stretch(NamedTuple):
    span: Span
    share: Share
    rest: Share

    @property
    def difference(self) -> float:
        return self.share.value - self.rest.value

    @property
    def standard_errors(self) -> float:
        pooled = (self.share.engaged + self.rest.engaged) / (self.share.judged + self.rest.judged)
        variance = pooled * (1 - pooled) * (1 / self.share.looks + 1 / max(self.rest.looks, 1))
        return self.difference / math.sqrt(variance) if variance else 0.0

    def moment(self) -> Moment:
        people = "1 person" if self.share.people == 1 else f"{self.share.people} people"
        reason = (
            f"Engagement {self.share.value:.0%}, against {self.rest.value:.0%} elsewhere, "
            f"with {people} in view"
        )
        return Moment(self.span.start_s, self.span.end_s, reason)


def stretches(evidence: Evidence, duration_s: float) -> Iterator[Stretch]:
    """Windows of many lengths over the frames that had faces, none reaching across a gap."""
    times = evidence.times
    if len(times) < 4:
        return
    step = median(b - a for a, b in pairwise(times))
    whole = evidence.of_frames(0, len(times))
    for count in sorted({max(2, round(length / step)) for length in LENGTHS_S}):
        for first in range(0, len(times) - count + 1, max(1, count // 12)):
            start_s, end_s = times[first], times[first + count - 1]
            if count <= len(times) / 2 and end_s - start_s < (count * 1.15 - 0.5) * step:
                share = evidence.of_frames(first, first + count)
                yield Stretch(
                    Span(math.floor(start_s), min(duration_s, math.floor(end_s + step) or end_s)),
                    share,
                    whole - share,
                )


def _first_apart(candidates: Iterable[Stretch], count: int, taken: Sequence[Span]) -> list[Moment]:
    chosen: list[Moment] = []
    for stretch in candidates:
        if len(chosen) == count:
            break
        span = stretch.span
        around = Span(max(0, span.start_s - APART_S), span.end_s + APART_S)
        if not any(map(span.overlap_s, taken)) and not any(map(around.overlap_s, chosen)):
            chosen.append(stretch.moment())
    return chosen


def applause_highlights(
    events: Sequence[AudioEvent], evidence: Evidence, lead_s: float, count: int
) -> list[Moment]:
    """The longest rounds, each with what led up to it, back to the round before at most."""
    rounds = [event for event in events if event.label == "applause"]
    ends = [0, *(event.end_s for event in rounds)]
    moments = []
    for event in sorted(rounds, key=lambda e: (-round(e.duration_s), -(e.rms_dbfs or 0)))[:count]:
        span = Span(
            max(event.start_s - lead_s, ends[bisect_left(ends, event.end_s) - 1]), event.end_s
        )
        share = evidence.during(span)
        engagement = f", with engagement at {share.value:.0%}" if share else ""
        moments.append(
            Moment(
                span.start_s,
                span.end_s,
                f"Applause for {max(1, event.duration_s):.0f} s{engagement}",
            )
        )
    return moments


def lows(
    candidates: Sequence[Stretch], count: int, taken: Sequence[Span], duration_s: float
) -> list[Moment]:
    """Only drops that are both large and beyond chance, so that an even recording has none."""
    chance = math.sqrt(2 * math.log(max(2, duration_s / LENGTHS_S[1])))
    real = [
        s
        for s in candidates
        if s.difference <= -LEAST_DROP and -s.standard_errors > chance + SURENESS
    ]
    return _first_apart(sorted(real, key=lambda s: s.standard_errors), count, taken)


def highs(candidates: Sequence[Stretch], count: int, taken: Sequence[Span]) -> list[Moment]:
    raised = [
        s
        for s in candidates
        if s.difference >= LEAST_RISE and s.span.duration_s <= LONGEST_HIGHLIGHT_S
    ]
    return _first_apart(sorted(raised, key=lambda s: -s.share.bounds[0]), count, taken)
