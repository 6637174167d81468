"""For workers in other processes, which import plugins by name."""

import os
import time
from pathlib import Path

from toy_world import ColourMatcher

from engage_fw import Plugin, hookimpl


class Fate(Plugin):
    """Dies on crash.mp4. On slow.mp4 it leaves its process number and hangs, the first time."""

    infers = ()

    @hookimpl
    def summarize(self, observations):
        name, note = observations.recording.name, Path("hanging-process")
        if name == "crash.mp4":
            os._exit(9)
        if name == "slow.mp4" and Path("hang").exists() and not note.exists():
            Path("note").write_text(str(os.getpid()))
            Path("note").replace(note)
            time.sleep(120)
        return name


class ByPhoto(ColourMatcher):
    matches = ("name", "photo")
