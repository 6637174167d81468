"""The labels file: a row for each stretch of one person."""

import math
import unicodedata
from collections.abc import Sequence
from pathlib import Path

from attrs import frozen

from engage_bilstm.features import LEAST_SAMPLES, Array, Series
from engage_bilstm.inputs import TABLE_SUFFIXES
from engage_bilstm.model import LEVELS
from engage_fw import ConfigError, Line, Span, read_table

OPTIONAL = ("start_s", "end_s", "face_id")
TOP = len(LEVELS) - 1


@frozen(eq=False)
class Row:
    line: Line
    file: Path
    person: str
    start_s: float | None
    end_s: float | None
    face_id: int | None

    def features(self, series: Series, segment_s: float) -> Array:
        start_s = max(series.span.start_s, self.start_s or 0)
        span = Span(start_s, max(start_s, min(series.span.end_s, self.end_s or math.inf)))
        features = series.features(span, segment_s)
        if not len(features):
            raise ConfigError(
                f"{self.line.where}: no segment of this stretch has {LEAST_SAMPLES} frames with "
                "a face; check its times, or raise --segment or --frames-per-minute"
            )
        return features


def _row(line: Line, folder: Path) -> Row:
    for column in "file", "person":
        if not line.cells[column]:
            raise ConfigError(f"{line.where}: {column} is empty")
    file = folder / Path(line.cells["file"].replace("\\", "/")).expanduser()
    if not file.is_file():
        raise ConfigError(f"{line.where}: there is no file {file}")
    start_s, end_s, face_id = map(line.number, OPTIONAL)
    if (start_s or 0) < 0 or (end_s is not None and end_s <= (start_s or 0)):
        raise ConfigError(f"{line.where}: start_s must be 0 or more, and end_s must come after it")
    if face_id is not None and not face_id.is_integer():
        raise ConfigError(f"{line.where}: face_id must be a whole number")
    # Two spellings of a name must not put one person on both sides of the split.
    person = " ".join(unicodedata.normalize("NFKC", line.cells["person"]).casefold().split())
    return Row(
        line, file.resolve(), person, start_s, end_s, None if face_id is None else int(face_id)
    )


def is_labels_file(path: Path) -> bool:
    """Not a recording, and not a table with OpenFace's timestamps."""
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return False
    try:
        next(read_table(path, ["timestamp"]), None)
    except ConfigError:
        return True
    return False


def read_labels(path: Path, columns: Sequence[str] = ()) -> list[Row]:
    """Files are relative to the labels file. Raises `ConfigError`, naming the line."""
    lines = read_table(path, ("file", "person", *columns), OPTIONAL)
    rows = [_row(line, path.parent) for line in lines]
    if not rows:
        raise ConfigError(f"{path} has no rows")
    people: dict[object, str] = {}
    for row in rows:
        if people.setdefault((row.file, row.face_id, row.start_s), row.person) != row.person:
            raise ConfigError(f"{row.line.where}: an earlier row gives this face to another person")
    return rows


def _written_level(line: Line, column: str) -> int | None:
    word = " ".join(line.cells[column].casefold().replace("_", " ").replace("-", " ").split())
    return LEVELS.index(word) if word in LEVELS else None


def labels_of(rows: Sequence[Row], column: str) -> tuple[dict[Row, float], bool]:
    """The rows' labels from 0 to 1, blanks aside, and whether they were written as levels."""
    named = {row: _written_level(row.line, column) for row in rows}
    values = {row: row.line.number(column) if n is None else n for row, n in named.items()}
    known = {row: float(value) for row, value in values.items() if value is not None}
    are_levels = any(n is not None for n in named.values()) or (
        max(known.values(), default=0) > 1 and all(value.is_integer() for value in known.values())
    )
    top = TOP if are_levels else 1
    for row, value in known.items():
        if not 0 <= value <= top or (are_levels and not value.is_integer()):
            raise ConfigError(
                f"{row.line.where}: {column} is {value:g}, but the column must hold either scores "
                f"from 0 to 1, or levels from 0 to {TOP}"
            )
    if len(set(known.values())) < 2:
        raise ConfigError(f"the column {column} needs two different labels at least")
    return {row: value / top for row, value in known.items()}, are_levels
