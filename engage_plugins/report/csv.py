"""`timeline.csv` and `faces.csv`."""

from collections.abc import Sequence

from engage_fw import (
    FrameRecord,
    Plugin,
    Report,
    frame_table,
    hookimpl,
    timeline_table,
)


class Tables(Plugin):
    """The intervals as timeline.csv, and with --per-face every face as faces.csv."""

    licence = "Apache-2.0"
    infers = ()
    reusable = True

    @hookimpl
    def render_report(self, report: Report, frames: Sequence[FrameRecord] | None) -> dict[str, str]:
        files = {"timeline.csv": timeline_table(report.intervals)}
        if frames is not None:
            files["faces.csv"] = frame_table(frames, report.measures)
        return files
