"""For plugin authors: contract tests, sample inputs, and a way to make recordings.

The samples need the `demo` extra.
"""

from engage_fw.media.writer import write_recording
from engage_fw.testing.contract import Contract
from engage_fw.testing.samples import (
    sample_clip,
    sample_faces,
    sample_frame,
    sample_observations,
    sample_report,
    sample_slide,
)
from engage_fw.testing.screens import Screen, Seat, Theme, draw_call
from engage_fw.tools.demo import write_sample_meeting

__all__ = [
    "Contract",
    "Screen",
    "Seat",
    "Theme",
    "draw_call",
    "sample_clip",
    "sample_faces",
    "sample_frame",
    "sample_observations",
    "sample_report",
    "sample_slide",
    "write_recording",
    "write_sample_meeting",
]
