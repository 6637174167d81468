"""The page and the table that compare the recordings of a batch."""

from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from itertools import groupby, pairwise
from pathlib import Path
from statistics import fmean
from typing import Any
from urllib.parse import quote

from attrs import frozen
from jinja2 import Environment

from engage_fw.output.tables import csv_text
from engage_fw.records.report import Report
from engage_fw.records.spans import clock
from engage_fw.records.timeline import Interval
from engage_fw.tools.batch.comparison import Estimate, change, estimate

INDEX_FILES = ("index.html", "index.csv")
COLUMNS = (
    "recording",
    "status",
    "duration_s",
    "participants",
    "engagement",
    "applause_count",
    "lowlights",
    "notes",
    "report",
    "engagement_low",
    "engagement_high",
    "coverage",
    "change",
    "beyond_chance",
)
COLOURS = 6  # for the latest recordings; more lines than this cannot be told apart


@frozen
class Entry:
    name: str
    folder: Path = Path()
    report: Report | None = None
    error: str | None = None


def _observed(report: Report) -> Iterator[list[Interval]]:
    for is_observed, run in groupby(report.intervals, lambda each: each.engagement is not None):
        if is_observed:
            yield list(run)


def _paths(report: Report) -> dict[str, str]:
    """SVG paths, in seconds across and from 1 down to 0. They break where nothing was observed."""

    def points(run: list[Interval], value_of: Callable[[Interval], float | None]) -> list[str]:
        middles = [((each.start_s + each.end_s) / 2, each) for each in run]
        return [
            f"{time_s:g},{1 - (value_of(each) or 0):.3f}"
            for time_s, each in [(run[0].start_s, run[0]), *middles, (run[-1].end_s, run[-1])]
        ]

    paths = dict.fromkeys(("line", "range", "observed"), "")
    for run in _observed(report):
        above, below = (
            points(run, lambda i: i.engagement_high),
            points(run, lambda i: i.engagement_low),
        )
        paths["line"] += "M" + " ".join(points(run, lambda i: i.engagement))
        paths["range"] += f"M{' '.join([*above, *below[::-1]])}Z"
        paths["observed"] += f"M{run[0].start_s:g},0H{run[-1].end_s:g}V1H{run[0].start_s:g}Z"
    return paths


def _points(difference: float) -> str:
    points = round(100 * difference)
    return f"{points:+} point{'s' * (abs(points) != 1)}".replace("-", "\u2212").replace("+0", "0")


def _finding(estimates: Sequence[Estimate]) -> str:
    """The later half against the earlier. One question was asked, so one test answers it."""
    half = len(estimates) // 2
    if not half:
        return "It takes two recordings with engagement to compare."
    earlier, later = estimates[:half], estimates[-half:]
    difference, (before, after) = (
        change(earlier, later),
        (fmean(each.value for each in group) for group in (earlier, later)),
    )
    first, last = ("recording", "") if half == 1 else (f"{half} recordings", f" {half}")
    figures = f"{before:.0%} in the first {first} and {after:.0%} in the last{last}"
    if not difference.is_beyond_chance:
        return f"Engagement shows no clear change. It was {figures}, which chance can explain."
    direction = "rose" if difference.value > 0 else "fell"
    return f"Engagement {direction}. It was {figures}, which is more than chance."


def _row(entry: Entry) -> dict[str, Any]:
    row: dict[str, Any] = {
        **dict.fromkeys(COLUMNS),
        "recording": entry.name,
        "status": "failed",
        "notes": entry.error,
    }
    if report := entry.report:
        page = "report.html" if "report.html" in report.files else "report.json"
        row |= {
            "status": "done",
            "duration_s": report.duration_s,
            "participants": report.participants,
            "engagement": report.engagement,
            "applause_count": report.applause_count,
            "lowlights": None if report.engagement is None else len(report.lowlights),
            "notes": " ".join(report.warnings),
            "report": (entry.folder / page).as_posix(),
            "coverage": sum(i.duration_s for run in _observed(report) for i in run)
            / (report.duration_s or 1),
            **_paths(report),
        }
    return row


def render_index(entries: Sequence[Entry]) -> dict[str, bytes]:
    rows = list(map(_row, entries))
    compared = [
        (row, each)
        for row, entry in zip(rows, entries, strict=True)
        if entry.report and (each := estimate(entry.report))
    ]
    for row, each in compared:
        row["engagement_low"], row["engagement_high"] = each.bounds
    for (_, earlier), (row, later) in pairwise(compared):
        difference = change([earlier], [later])
        row |= {"change": difference.value, "beyond_chance": difference.is_beyond_chance}
    for number, row in enumerate([row for row in rows if row.get("line")][::-1][:COLOURS]):
        row["colour"] = f"colour{number}"
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        clock=clock, points=_points, link=lambda path: "./" + quote(path, errors="surrogateescape")
    )
    page = environment.from_string(
        files(__package__).joinpath("index.html").read_text("utf-8")
    ).render(
        rows=rows,
        finding=_finding([each for _, each in compared]),
        longest_s=max((row["duration_s"] for row in rows if row.get("line")), default=1),
    )
    return {
        name: text.encode(errors="replace")
        for name, text in zip(INDEX_FILES, (page, csv_text(COLUMNS, rows)), strict=True)
    }
