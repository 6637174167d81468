"""`engage demo`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from engage_fw.cli.analyze import OutputFolder, run_and_summarize
from engage_fw.cli.options import command

if TYPE_CHECKING:
    from engage_fw.config.settings import Settings

SAMPLE_NAME = "sample-meeting.mp4"


@command("device", "interval")
def demo(settings: "Settings", output: OutputFolder = Path("engage-demo")) -> None:
    """Make a short sample meeting, and analyse it."""
    import tempfile

    from engage_fw.files import write_files
    from engage_fw.logs import log
    from engage_fw.output.checks import check_writable
    from engage_fw.tools.demo import write_sample_meeting

    check_writable(output)
    if not (output / SAMPLE_NAME).exists():
        log.info("making a sample meeting from two public-domain portraits")
        with tempfile.TemporaryDirectory() as folder:
            write_files(
                output, {SAMPLE_NAME: write_sample_meeting(Path(folder, SAMPLE_NAME)).read_bytes()}
            )
    run_and_summarize(output / SAMPLE_NAME, output, settings)
    typer.echo(
        f"\nOpen {shlex.quote(str(output / 'report.html'))}. Then, with a recording of your own:"
    )
    typer.echo("  engage analyze RECORDING -o my-report")
