"""Reading OpenFace 2's CSV files into engage's units and signs."""

import math
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from attrs import frozen

from engage_fw import ConfigError, HeadPose, Line, read_table

ROTATION = ("pose_Rx", "pose_Ry", "pose_Rz")
SHAPES = ("x_", "y_", "X_", "Y_", "Z_", "p_", "eye_lmk_")
# These are found in any case. The shapes are not, since x_0 and X_0 are different columns.
MEASURES = (
    *("frame", "face_id", "confidence", "success", "gaze_angle_x", "gaze_angle_y", *ROTATION),
    *(f"gaze_{eye}_{axis}" for eye in "01" for axis in "xyz"),
    *(f"AU{unit:02}_{kind}" for unit in range(1, 46) for kind in "cr"),
)
OWN_COLUMNS = frozenset(("timestamp", *MEASURES))
NOT_COMPUTED = re.compile(r"(?i)^[-+]?(?:nan|inf|1[.,]#)")


@frozen
class Row:
    """One face in one frame. Where OpenFace failed, its zeros become None and empty mappings.

    `values` has every column that holds a number. `gaze` is yaw and pitch in degrees, signed like
    a pose.
    """

    time_s: float
    track: int
    success: bool
    pose: HeadPose | None
    gaze: tuple[float, float] | None
    landmarks: tuple[tuple[float, float], ...] | None
    action_units: Mapping[str, float]  # 0 or 1, from AUnn_c
    intensities: Mapping[str, float]  # 0 to 5, from AUnn_r
    values: Mapping[str, float]


def _gaze(measured: Mapping[str, float]) -> tuple[float, float] | None:
    if measured.keys() >= {"gaze_angle_x", "gaze_angle_y"}:
        return -math.degrees(measured["gaze_angle_x"]), -math.degrees(measured["gaze_angle_y"])
    if all(f"gaze_{eye}_{axis}" in measured for eye in "01" for axis in "xyz"):
        x, y, z = (measured[f"gaze_0_{axis}"] + measured[f"gaze_1_{axis}"] for axis in "xyz")
        return -math.degrees(math.atan2(x, -z)), -math.degrees(math.atan2(y, -z))
    return None


def _row(values: dict[str, float]) -> Row:
    success = bool(values.get("success", 1))
    measured = values if success else {}
    pose = landmarks = None
    if measured.keys() >= set(ROTATION):
        pitch, yaw, roll = (
            math.degrees(math.remainder(measured[name], math.tau)) for name in ROTATION
        )
        pose = HeadPose(yaw, -pitch, roll)
    if all(f"{axis}_{n}" in measured for axis in "xy" for n in range(68)):
        landmarks = tuple((measured[f"x_{n}"], measured[f"y_{n}"]) for n in range(68))
    present, intensities = (
        {name[:4]: v for name, v in measured.items() if re.fullmatch(rf"AU\d\d_{kind}", name)}
        for kind in "cr"
    )
    return Row(
        values["timestamp"],
        int(values.get("face_id", 0)),
        success,
        pose,
        _gaze(measured),
        landmarks,
        present,
        intensities,
        values,
    )


def _values(line: Line, shapes: bool) -> dict[str, float]:
    """OpenFace prints NaN or infinity for what it could not compute. Such cells are left out."""
    has_failed = line.number("success") == 0
    values = {}
    for column, cell in line.cells.items():
        is_skipped = not shapes and column.startswith(SHAPES)
        if is_skipped or (column != "timestamp" and NOT_COMPUTED.search(cell)):
            continue
        if column not in OWN_COLUMNS and not column.startswith(SHAPES):
            with suppress(ConfigError):  # a column that someone added may hold remarks
                if (value := line.number(column)) is not None:
                    values[column] = value
        elif (value := line.number(column)) is not None:
            values[column] = value
        elif column == "timestamp" or not has_failed:
            raise ConfigError(f"{line.where}: {column} is empty")
    return values


def read_openface(path: str | Path, *, shapes: bool = True) -> list[Row]:
    """Raises `ConfigError`, naming the line, for a file that is not OpenFace's.

    Without `shapes`, the hundreds of columns of landmarks are skipped, which is much faster.
    """
    lines = read_table(Path(path), ["timestamp"], MEASURES)
    return [_row(_values(line, shapes)) for line in lines]
