"""Per-face results in OpenFace 2's columns, units and signs."""

from engage_openface.reader import Row, read_openface
from engage_openface.writer import OpenFaceReport

__all__ = ["OpenFaceReport", "Row", "read_openface"]
