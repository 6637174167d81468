"""`timeline.csv` and `faces.csv`."""

from collections.abc import Sequence

import attrs

from engage_fw import (
    EMOTIONS,
    FrameRecord,
    Interval,
    Plugin,
    Report,
    csv_text,
    face_table,
    hookimpl,
)


def timeline_table(intervals: Sequence[Interval]) -> str:
    columns = [field.name for field in attrs.fields(Interval) if field.name != "emotions"]
    rows = (attrs.asdict(interval) | dict(interval.emotions or {}) for interval in intervals)
    return csv_text([*columns, *EMOTIONS, "boredom"], rows)


class Tables(Plugin):
    """The intervals as timeline.csv, and with --per-face every face as faces.csv."""

    infers = ()

    @hookimpl
    def render_report(self, report: Report, frames: Sequence[FrameRecord] | None) -> dict[str, str]:
        files = {"timeline.csv": timeline_table(report.intervals)}
        if frames is not None:
            rows = [((frame.time_s, face.track), face) for frame in frames for face in frame.faces]
            files["faces.csv"] = face_table(("time_s", "track"), rows)
        return files
