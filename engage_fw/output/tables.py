"""CSV with booleans as 0 or 1, unknown as empty, and text that stays text."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from engage_fw.records.faces import FaceRecord, FrameRecord
from engage_fw.records.measures import Measure
from engage_fw.records.rows import face_rows, frame_rows, timeline_rows
from engage_fw.records.timeline import Interval

FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: Any) -> Any:
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, float):
        return round(value, 3)
    if isinstance(value, str) and value.startswith(FORMULA_SIGNS):
        return f"'{value}"
    return value


def csv_text(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> str:
    """Format rows as CSV, in which no text can be taken for a spreadsheet formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def face_table(
    lead: Sequence[str],
    rows: Sequence[tuple[Sequence[Any], FaceRecord]],
    measures: Iterable[Measure] = (),
) -> str:
    """CSV with a row per face, which starts with its values for the `lead` columns.

    Each of `measures` gets a column even if no face has a value for it.
    """
    table = face_rows(lead, rows, measures)
    return csv_text(table.columns, table.rows)


def frame_table(frames: Sequence[FrameRecord], measures: Iterable[Measure] = ()) -> str:
    """The content of `faces.csv`."""
    table = frame_rows(frames, measures)
    return csv_text(table.columns, table.rows)


def timeline_table(intervals: Sequence[Interval]) -> str:
    """The content of `timeline.csv`."""
    table = timeline_rows(intervals)
    return csv_text(table.columns, table.rows)
