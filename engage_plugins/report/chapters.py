"""The slides, highlights and lows as WebVTT chapters."""

import html
from collections.abc import Iterator
from itertools import pairwise

from engage_fw import Labelled, Plugin, Report, Span, hookimpl

SAME_EDGE_S = 5  # a moment that starts or ends this near a slide's edge shares it


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


def _titled(report: Report) -> Iterator[Labelled]:
    for number, slide in enumerate(report.slides, 1):
        title = f"Slide {number}" + (f": {slide.title}" if slide.title else "")
        yield Labelled(slide.start_s, slide.end_s, title)
    edges = [time_s for slide in report.slides for time_s in (slide.start_s, slide.end_s)]

    def snapped(time_s: float, reach_s: float) -> float:
        nearest = min(edges, key=lambda edge: abs(edge - time_s), default=time_s)
        return nearest if abs(nearest - time_s) <= reach_s else time_s

    for kind, moments in ("Low", report.lowlights), ("Highlight", report.highlights):
        for rank, moment in enumerate(moments, 1):
            reach_s = min(SAME_EDGE_S, moment.duration_s / 4)
            start_s, end_s = snapped(moment.start_s, reach_s), snapped(moment.end_s, reach_s)
            yield Labelled(start_s, end_s, f"{kind} {rank}: {moment.reason}")


def _cues(report: Report) -> Iterator[str]:
    """Players cannot show chapters that overlap, so each cue names all that holds during it."""
    titled = list(_titled(report))
    edges = {round(time_s, 3) for each in titled for time_s in (each.start_s, each.end_s)}
    for span in (Span(*pair) for pair in pairwise(sorted(edges))):
        middle_s = (span.start_s + span.end_s) / 2
        if title := " \u00b7 ".join(each.label for each in titled if each.holds(middle_s)):
            text = html.escape(" ".join(title.split()), quote=False)
            yield f"{_timestamp(span.start_s)} --> {_timestamp(span.end_s)}\n{text}\n"


class Chapters(Plugin):
    """chapters.vtt, with a chapter for each slide, highlight and low, for a video player."""

    licence = "Apache-2.0"
    infers = ()
    reusable = True

    @hookimpl
    def render_report(self, report: Report) -> dict[str, str]:
        return {"chapters.vtt": "\n".join(["WEBVTT\n", *_cues(report)])}
