"""`engage faces`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engage_fw.cli.options import FLAGS, SIDE_FILE_FLAGS, command
from engage_fw.errors import ConfigError
from engage_fw.records.faces import FrameRecord
from engage_fw.records.frames import Frame

if TYPE_CHECKING:
    from engage_fw.config.settings import Settings

RECORDING_ONLY = (
    "frames_per_minute",
    "interval",
    "per_face",
    "frame",
    "track",
    "audio",
    "tone",
    "fusion",
    "plugin",
    "report",
    *SIDE_FILE_FLAGS,
)


def _drawing_into(folder: Path, paths: list[Path]) -> Callable[[Path, Frame, FrameRecord], None]:
    from engage_fw.output.drawing import drawn
    from engage_fw.output.folder import check_writable, write_files

    check_writable(folder)
    root = os.path.commonpath([path.resolve().parent for path in paths])

    def draw(path: Path, frame: Frame, record: FrameRecord) -> None:
        place = folder / path.resolve().relative_to(root)
        write_files(place.parent, {f"{place.name}.faces.jpg": drawn(frame, record.faces)})

    return draw


@command(*(name for name in FLAGS if name not in RECORDING_ONLY))
def faces(
    pictures: Annotated[
        list[Path],
        typer.Argument(metavar="PICTURE_OR_FOLDER...", help="Folders are searched in depth."),
    ],
    settings: "Settings",
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="The CSV to write (standard output)."),
    ] = None,
    draw: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Also draw the results on copies of the pictures."),
    ] = None,
) -> None:
    """Run the face plugins on pictures, each on its own, and write a row per face."""
    from engage_fw.cli.terminal import printable, showing_progress
    from engage_fw.logs import log
    from engage_fw.media.pictures import find_pictures
    from engage_fw.output.folder import check_writable, write_files
    from engage_fw.output.tables import face_table
    from engage_fw.pipeline.pictures import analyze_pictures

    paths = find_pictures(pictures)
    if output:
        check_writable(output.parent)
        if output.is_dir() or (output.exists() and any(map(output.samefile, paths))):
            raise ConfigError(f"{output} is a folder or one of the pictures; name a CSV file")
    with showing_progress(len(paths)) as observer:
        results = analyze_pictures(
            paths, settings, [observer], _drawing_into(draw, paths) if draw else None
        )
    for error in results.errors.values():
        log.error(str(error))
    rows = [((str(path),), face) for path, found in results.faces.items() for face in found]
    table = face_table(("source",), rows).encode(errors="replace")
    if not output:
        typer.echo(table, nl=False)
    elif results.faces:
        write_files(output.parent, {output.name: table})
        typer.echo(
            printable(f"Wrote {len(rows)} faces from {len(results.faces)} pictures to {output}")
        )
    if results.errors:
        raise typer.Exit(1)
