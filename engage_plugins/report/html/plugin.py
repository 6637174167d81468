"""`report.html`: one page that loads nothing and shows no picture of anyone."""

import base64
import hashlib
import math
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.resources import files
from operator import attrgetter
from typing import Any

from engage_fw import Interval, Plugin, Report, clock, hookimpl
from engage_plugins.report.html import wording
from engage_plugins.report.html.chart import Chart, Measure

EXPRESSIONS = ("happiness", "surprise", "sadness", "fear", "disgust", "anger", "boredom")
SOUNDS = {"speech": "Speech", "pause": "Pauses", "laughter": "Laughter", "applause": "Applause"}
COUNTS = {
    "People in view": "participants",
    "Cameras off": "cameras_off",
    "Chat messages": "chat_messages",
}
THINNEST_EVENT = 3  # of the chart's 1000, so that applause shows in a recording of hours
MARKER_SPACING = 7  # percent of the width, below which markers stack
BAND_COLOURS = 7


def _stacked(count: int, interval: Interval) -> float | None:
    emotions = interval.emotions
    return (
        None if emotions is None else sum(emotions.get(label, 0) for label in EXPRESSIONS[:count])
    )


def _top(intervals: Sequence[Interval], measure: Measure) -> int:
    return max(1, math.ceil(max((measure(interval) or 0 for interval in intervals), default=0)))


def _markers(report: Report, chart: Chart) -> Iterator[dict[str, Any]]:
    moments = [
        (chart.percent((moment.start_s + moment.end_s) / 2), kind, rank, moment)
        for kind, ranked in (("high", report.highlights), ("low", report.lowlights))
        for rank, moment in enumerate(ranked, 1)
    ]
    last_in_level: dict[int, float] = {}
    for left, kind, rank, moment in sorted(moments, key=lambda each: each[0]):
        level = next(
            n for n in range(len(moments)) if left - last_in_level.get(n, -100) >= MARKER_SPACING
        )
        last_in_level[level] = left
        yield {"left": left, "level": level, "kind": kind, "rank": rank, "moment": moment}


def _count_rows(report: Report, chart: Chart) -> Iterator[dict[str, Any]]:
    intervals = report.intervals
    for title, name in COUNTS.items():
        measure = attrgetter(name)
        if any(map(measure, intervals)):
            top = _top(intervals, measure)
            yield {
                "title": title,
                "top": top,
                "gaps": chart.gaps(measure),
                "layers": [(None, "count", chart.area(measure, top=top))],
            }
    everything = partial(_stacked, len(EXPRESSIONS))
    if any(interval.emotions for interval in intervals):
        top = _top(intervals, everything)
        layers = [
            (label, f"colour{n}", chart.area(partial(_stacked, n + 1), partial(_stacked, n), top))
            for n, label in enumerate(EXPRESSIONS)
            if any((interval.emotions or {}).get(label, 0) >= 0.05 for interval in intervals)
        ]
        yield {
            "title": "People showing an expression",
            "top": top,
            "gaps": chart.gaps(everything),
            "layers": layers,
        }


def _measure_rows(report: Report, chart: Chart) -> Iterator[dict[str, Any]]:
    for measure in report.measures:
        value_of = partial(_value_of, measure.column)
        values = [value for value in map(value_of, report.intervals) if value is not None]
        if measure.on_page and measure.per != "sound" and values:
            # A count needs whole people as its scale. A number may have any unit, and any sign.
            bottom = min(0, *values)
            top = max(1, math.ceil(max(values))) if measure.type == "bool" else max(0, *values)
            shifted = partial(_value_of, measure.column, shift=-bottom)
            path = chart.area(shifted, partial(_constant, -bottom), (top - bottom) or 1)
            yield {
                "title": measure.title,
                "meaning": measure.meaning,
                "top": wording.short_number(top),
                "bottom": wording.short_number(bottom),
                "gaps": chart.gaps(value_of),
                "layers": [(None, "count", path)],
            }


def _constant(value: float, _: Interval) -> float:
    return value


def _value_of(column: str, interval: Interval, shift: float = 0) -> float | None:
    value = interval.measures.get(column)
    return None if value is None else value + shift


def _band_rows(report: Report, chart: Chart) -> Iterator[dict[str, Any]]:
    if report.applause_count is not None:
        for label, title in SOUNDS.items():
            events = [event for event in report.audio_events if event.label == label]
            path = chart.bars(events, THINNEST_EVENT if label in ("applause", "laughter") else 0)
            yield {
                "title": title,
                "gaps": chart.gaps(attrgetter("speech_s")),
                "layers": [(None, label, path)],
            }
    for measure in report.measures:
        if measure.on_page and measure.per == "sound":
            events = [event for event in report.audio_events if event.label == measure.name]
            yield {
                "title": measure.title,
                "gaps": chart.gaps(partial(_value_of, measure.column)),
                "layers": [(None, "count", chart.bars(events, THINNEST_EVENT))],
            }
    for band in report.bands:
        labels = sorted({span.label for span in band.spans})
        layers = [
            (
                label,
                f"colour{n % BAND_COLOURS}",
                chart.bars(span for span in band.spans if span.label == label),
            )
            for n, label in enumerate(labels)
        ]
        yield {"title": band.title, "gaps": "", "layers": layers}


def render_page(report: Report) -> str:
    from jinja2 import Environment, StrictUndefined

    template, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8")
        for kind in ("html", "css", "js")
    )
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(clock=clock, stretch=wording.stretch)
    chart, engagement = Chart(report.intervals, report.duration_s), attrgetter("engagement")
    rows = [wording.table_row(interval, report.measures) for interval in report.intervals]
    for row, interval in zip(rows, report.intervals, strict=True):
        row |= {band.title: wording.shares(band, interval) for band in report.bands}
    return environment.from_string(template).render(
        report=report,
        chart=chart,
        style=style,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        findings=list(wording.findings(report)),
        figures=list(wording.figures(report)),
        basis=wording.basis(report),
        engagement={
            "line": chart.line(engagement),
            "range": chart.area(attrgetter("engagement_high"), attrgetter("engagement_low")),
            "gaps": chart.gaps(engagement),
        },
        markers=list(_markers(report, chart)),
        count_rows=[*_count_rows(report, chart), *_measure_rows(report, chart)],
        band_rows=list(_band_rows(report, chart)),
        columns=[
            column for column in (rows[0] if rows else ()) if any(row[column] for row in rows)
        ],
        rows=list(zip(report.intervals, rows, strict=True)),
    )


class Page(Plugin):
    """report.html, a self-contained page with the timeline and its highlights."""

    infers = ()
    reusable = True

    @hookimpl
    def render_report(self, report: Report) -> dict[str, str]:
        return {"report.html": render_page(report)}
