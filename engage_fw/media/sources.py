"""Where frames come from: a recording, or separate pictures."""

from collections.abc import Generator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

from engage_fw.errors import MediaError
from engage_fw.media.container import Media
from engage_fw.media.pictures import read_picture
from engage_fw.media.video import VideoReader, video_reader
from engage_fw.records.frames import Frame
from engage_fw.records.spans import Span


class FrameSource(Protocol):
    continuous: bool
    """Whether the frames are moments of one scene."""

    def frames(self, times: Sequence[float]) -> Generator[Frame, None, None]: ...

    def moment(self, time_s: float) -> Frame | None:
        """A frame between the sampled ones."""


class RecordingFrames(ExitStack):
    continuous = True

    def __init__(self, media: Media) -> None:
        super().__init__()
        self.unreadable: list[Span] = []
        self._media = media
        self._reached_s: dict[VideoReader, float] = {}

    def frames(self, times: Sequence[float]) -> Generator[Frame, None, None]:
        with video_reader(self._media) as reader:
            self.unreadable = reader.unreadable
            yield from filter(None, map(reader.frame_at, times))

    def moment(self, time_s: float) -> Frame | None:
        """Readers only go forwards, so each interleaved run of ascending times takes one."""
        behind = {at_s: reader for reader, at_s in self._reached_s.items() if at_s <= time_s}
        reader = behind[max(behind)] if behind else self.enter_context(video_reader(self._media))
        self._reached_s[reader] = time_s
        return reader.frame_at(time_s)


class PictureFrames:
    """Picture number n stands at time n. One that cannot be read is noted and passed over."""

    continuous = False

    def __init__(self, paths: Sequence[Path]) -> None:
        self.paths = paths
        self.errors: dict[Path, MediaError] = {}

    def frames(self, times: Sequence[float]) -> Generator[Frame, None, None]:
        for time_s in times:
            path = self.paths[int(time_s)]
            try:
                yield read_picture(path, time_s)
            except MediaError as error:
                self.errors[path] = error

    def moment(self, time_s: float) -> None:
        return None
