"""`engage privacy`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engage_fw.cli.analyze import RecordingArgument
from engage_fw.cli.options import PRIVACY_FLAGS, command
from engage_fw.errors import ConfigError

if TYPE_CHECKING:
    from engage_fw.config.settings import Settings

IMAGE_FORMATS = {".jpg": "JPEG", ".jpeg": "JPEG", ".png": "PNG"}


@command("frames_per_minute", "config", "device", "frame", "face", "track", "set", *PRIVACY_FLAGS)
def check(
    recording: RecordingArgument,
    settings: "Settings",
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The sheet, as JPEG or PNG.")
    ] = Path("privacy-check.jpg"),
    frames: Annotated[
        int, typer.Option(min=1, max=400, metavar="N", help="How many frames to show.")
    ] = 24,
) -> None:
    """Draw a contact sheet with the excluded people blanked and the analysed faces framed."""
    from engage_fw.cli.terminal import printable, showing_progress
    from engage_fw.output.folder import check_writable, write_files
    from engage_fw.pipeline.run import Run
    from engage_fw.tools.contact_sheet import contact_sheet

    if output.suffix.lower() not in IMAGE_FORMATS:
        raise ConfigError(f"{output} must end in .jpg or .png")
    check_writable(output.parent)
    with showing_progress() as observer:
        run = Run(settings, [observer])
        if output.resolve() in {
            photo.resolve() for person in run.rules.people for photo in person.photos
        }:
            raise ConfigError(f"{output} is one of the listed photos; name another file")
        sheet = contact_sheet(run, recording, frames, IMAGE_FORMATS[output.suffix.lower()])
    write_files(output.parent, {output.name: sheet})
    for person in run.rules.people:
        state = (
            "NEVER MATCHED"
            if person in run.gate.unmatched
            else "matched"
            if person.methods
            else "by region"
        )
        typer.echo(printable(f"{person.label}: {state}"))
    typer.echo(
        f"Faces that could not be cleared, and are left out too: {run.gate.summary.faces_uncleared}"
    )
    typer.echo(
        printable(f"Wrote {output}. It shows the other people: delete it once you have looked.")
    )
