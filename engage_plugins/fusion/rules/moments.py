"""The highlights and the lows, ranked, and each with its reason in words."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from attrs import evolve

from engage_fw import AudioEvent, Moment, Span, clock
from engage_plugins.fusion.rules.departures import Departure
from engage_plugins.fusion.rules.evidence import Evidence
from engage_plugins.fusion.rules.levels import SHORTEST_S
from engage_plugins.fusion.rules.stretches import Stretch
from engage_plugins.fusion.rules.verdicts import YAWNED

MOST_CAUSES = 4
GATHERED = 1.5  # times the rate over the whole recording


class Low(NamedTuple):
    people_lost: float
    moment: Moment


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
                kind="applause",
            )
        )
    return moments


def _figures(stretch: Stretch) -> str:
    return f"Engagement {stretch.share.value:.0%}, against {stretch.usual.value:.0%} usually"


def highs(stretches: Sequence[Stretch], taken: Sequence[Span]) -> list[Moment]:
    """The highest first, apart from those that another moment already tells of."""
    return [
        Moment(
            each.span.start_s,
            each.span.end_s,
            f"{_figures(each)}, with {each.share.people} "
            f"{'person' if each.share.people == 1 else 'people'} in view",
        )
        for each in sorted(stretches, key=lambda each: -each.share.bounds[0])
        if not any(map(each.span.overlap_s, taken))
    ]


def _whole_people(causes: Mapping[str, float]) -> dict[str, int]:
    """Rounded by largest remainder, so that several small causes do not all vanish."""
    counts = {cause: int(people) for cause, people in causes.items()}
    spare = max(1, round(sum(causes.values()))) - sum(counts.values())
    for cause in sorted(causes, key=lambda cause: -(causes[cause] % 1))[:spare]:
        counts[cause] += 1
    return {cause: count for cause, count in counts.items() if count}


def _in_words(causes: Mapping[str, float], people: float) -> str:
    """Such as "4 of 6 looked down, 1 yawned", given the main cause first."""
    (first, most), *others = list(_whole_people(causes).items())[:MOST_CAUSES]
    return ", ".join([f"{most} of {people:.0f} {first}", *(f"{n} {cause}" for cause, n in others)])


def _dip(stretch: Stretch, evidence: Evidence) -> Low:
    span, people = stretch.span, stretch.share.people
    causes = evidence.causes(span)
    # A yawn is brief, so its mean per frame would hide it. Where yawns gather, people are counted.
    usually = evidence.causes(Span(0, evidence.times[-1] + 1)).get(YAWNED, 0)
    if causes.get(YAWNED, 0) > GATHERED * usually:
        causes[YAWNED] = min(people, max(causes[YAWNED], evidence.people_who(YAWNED, span)))
    reason = f"{_in_words(causes, people)}. {_figures(stretch)}"
    if stretch.share.value - stretch.extreme >= 0.1:
        reason += f", and {stretch.extreme:.0%} at its lowest"
    lost = (stretch.usual.value - stretch.extreme) * people
    return Low(lost, Moment(span.start_s, span.end_s, reason))


def _free_parts(span: Span, taken: Sequence[Span]) -> Iterator[Span]:
    start_s = span.start_s
    for other in sorted(filter(span.overlap_s, taken), key=lambda other: other.start_s):
        yield Span(start_s, max(start_s, other.start_s))
        start_s = other.end_s
    yield Span(start_s, max(start_s, span.end_s))


def _with_departure(found: list[Low], departure: Departure) -> list[Low]:
    """A low of its own beside the dips. If they leave no room, one of them tells of both."""
    lost, span = sum(departure.causes.values()), departure.span
    reason = _in_words(departure.causes, departure.people_before)
    reason += ", and did not come back" * departure.is_final
    parts = list(_free_parts(span, [low.moment for low in found]))
    for part in parts:
        if part.duration_s >= SHORTEST_S or len(parts) == 1:
            since = f"From {clock(span.start_s)}, " * (part.start_s > span.start_s)
            moment = Moment(part.start_s, part.end_s, since + reason, kind="departure")
            return [*found, Low(lost, moment)]
    low = max(found, key=lambda low: span.overlap_s(low.moment))
    both = evolve(low.moment, reason=f"{low.moment.reason}. Also, {reason}")
    return [Low(low.people_lost + lost, both) if each is low else each for each in found]


def lows(
    dips: Sequence[Stretch], departures: Sequence[Departure], evidence: Evidence
) -> list[Moment]:
    """Those that lost the most people first."""
    found = [_dip(stretch, evidence) for stretch in dips]
    for departure in departures:
        found = _with_departure(found, departure)
    return [low.moment for low in sorted(found, key=lambda low: -low.people_lost)]
