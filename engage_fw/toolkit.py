"""For plugins that add commands: the shared flags, safe writing, and encoding.

It is apart from `engage_fw` because importing it is slower.
"""

from engage_fw.cli.options import PRIVACY_FLAGS, command
from engage_fw.cli.terminal import aligned, printable, progress_bars
from engage_fw.media.writer import write_recording
from engage_fw.output import check_writable, write_files
from engage_fw.settings import Settings
from engage_fw.structuring import read_settings

__all__ = [
    "PRIVACY_FLAGS",
    "Settings",
    "aligned",
    "check_writable",
    "command",
    "printable",
    "progress_bars",
    "read_settings",
    "write_files",
    "write_recording",
]
