"""Arithmetic on stretches of time."""

from collections.abc import Iterable

from engage_fw.records import Span


def joined(spans: Iterable[Span], gap_s: float = 0.0) -> list[Span]:
    """In order, with those that overlap or lie within `gap_s` of each other made one."""
    result: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start_s):
        if result and span.start_s <= result[-1].end_s + gap_s:
            result[-1] = Span(result[-1].start_s, max(result[-1].end_s, span.end_s))
        else:
            result.append(Span(span.start_s, span.end_s))
    return result


def parts_within(span: Span, others: Iterable[Span]) -> list[Span]:
    return [
        Span(max(span.start_s, other.start_s), min(span.end_s, other.end_s))
        for other in others
        if span.overlap_s(other)
    ]
