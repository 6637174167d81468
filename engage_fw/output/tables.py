"""CSV as the contract has it: booleans as 0 or 1, unknown as empty, and text that stays text."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from engage_fw.records.faces import FaceRecord

DISFA_UNITS = tuple(f"AU{unit:02}" for unit in (1, 2, 4, 5, 6, 9, 12, 15, 17, 20, 25, 26))
FACE_COLUMNS = (
    "x",
    "y",
    "w",
    "h",
    "score",
    "counted",
    "yaw",
    "pitch",
    "roll",
    "looking_away",
    "yawning",
    "emotion",
)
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
    """A table in which no text can be taken for a spreadsheet formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
    return text.getvalue()


def face_table(lead: Sequence[str], rows: Sequence[tuple[Sequence[Any], FaceRecord]]) -> str:
    """A row per face, starting with its values for the `lead` columns."""
    units = sorted({*DISFA_UNITS, *(unit for _, face in rows for unit in face.action_units or ())})

    def cells(values: Sequence[Any], face: FaceRecord) -> dict[str, Any]:
        box = dict(zip("xywh", (round(side, 1) for side in face.box.xywh), strict=True))
        pose = {
            angle: round(getattr(face.pose, angle), 2)
            for angle in ("yaw", "pitch", "roll")
            if face.pose
        }
        own = {
            name: getattr(face, name)
            for name in ("score", "counted", "looking_away", "yawning", "emotion")
        }
        return (
            dict(zip(lead, values, strict=True)) | box | pose | own | dict(face.action_units or {})
        )

    return csv_text([*lead, *FACE_COLUMNS, *units], (cells(*row) for row in rows))
