"""The page and the table that compare the recordings of a batch."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import quote

from attrs import frozen
from jinja2 import Environment

from engage_fw.output.tables import csv_text
from engage_fw.records.report import Report
from engage_fw.records.spans import clock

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
)


@frozen
class Entry:
    name: str
    folder: Path = Path()
    report: Report | None = None
    error: str | None = None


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
            "intervals": report.intervals,
        }
    return row


def render_index(entries: Sequence[Entry]) -> dict[str, bytes]:
    rows = list(map(_row, entries))
    environment = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        clock=clock, link=lambda path: "./" + quote(path, errors="surrogateescape")
    )
    page = environment.from_string(
        files(__package__).joinpath("index.html").read_text("utf-8")
    ).render(rows=rows)
    return {
        name: text.encode(errors="replace")
        for name, text in zip(INDEX_FILES, (page, csv_text(COLUMNS, rows)), strict=True)
    }
