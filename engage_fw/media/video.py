"""The frame on display at a given time.

The file is only ever read forwards, so it needs no index of its own. What saves time is that only
the packets from the last keyframe up to a wanted frame are decoded.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter

from engage_fw.media.container import Media, VideoIndex, opened, packets, refuse_if_large
from engage_fw.records.frames import Frame
from engage_fw.records.spans import Span

TICK_S = 0.002  # containers round their timestamps to this or finer
LAST_FRAME_HOLD_S = 1.0


class VideoReader:
    def __init__(self, media: Media, index: VideoIndex, container: InputContainer) -> None:
        self.unreadable: list[Span] = []
        self._media, self._index = media, index
        self._stream: Any = container.streams[index.stream]
        self._codec: Any = self._stream.codec_context
        self._codec.thread_count = 1  # the cores are shared with the networks
        self._packets = packets(container, self._stream)
        self._reformatter = VideoReformatter()
        self._shown_times = np.sort(index.times_s)
        self._keyframe_times = np.maximum.accumulate(index.times_s[index.keyframes])
        self._position = 0  # of the next packet
        self._decoded: deque[VideoFrame] = deque()
        self._last: Frame | None = None
        for hole in media.missing:
            self.unreadable.append(
                Span(hole.start_s, max(hole.end_s, self._next_keyframe_s(hole.end_s - TICK_S)))
            )

    def frame_at(self, time_s: float) -> Frame | None:
        """None if nothing readable was on display, or if a later frame was asked for before."""
        shown = int(np.searchsorted(self._shown_times, time_s + TICK_S, "right")) - 1
        if (
            shown < 0
            or time_s > self._index.end_s + LAST_FRAME_HOLD_S
            or self._is_unreadable(time_s)
        ):
            return None
        captured_s = float(self._shown_times[shown])
        if self._last is None or captured_s > self._last.captured_s:
            picture = self._decode(captured_s)
            if picture is None or self._is_unreadable(time_s):
                return None
            self._last = Frame(time_s, self._as_displayed(picture), captured_s)
        return (
            Frame(time_s, self._last.pixels, captured_s)
            if captured_s == self._last.captured_s
            else None
        )

    def _is_unreadable(self, time_s: float) -> bool:
        return any(span.holds(time_s) for span in self.unreadable)

    def _next_keyframe_s(self, time_s: float) -> float:
        following = self._keyframe_times[self._keyframe_times > time_s]
        return float(following[0]) if len(following) else self._media.recording.duration_s

    def _time_of(self, picture: VideoFrame) -> float:
        stamp = picture.dts if picture.pts is None else picture.pts
        return float((stamp or 0) * self._stream.time_base) - self._media.origin_s

    def _decode(self, captured_s: float) -> VideoFrame | None:
        keyframe = int(np.searchsorted(self._keyframe_times, captured_s + TICK_S, "right")) - 1
        if keyframe < 0:
            return None
        if self._index.keyframes[keyframe] > self._position:
            self._codec.flush_buffers()
            self._decoded.clear()
            while self._position < self._index.keyframes[keyframe]:
                next(self._packets, None)
                self._position += 1
        while True:
            while self._decoded:
                picture = self._decoded.popleft()
                if self._time_of(picture) >= captured_s - TICK_S:
                    return picture
            if self._position > len(self._index.times_s) or not self._feed(captured_s):
                return None

    def _feed(self, captured_s: float) -> bool:
        """Decode the next packet, or drain the decoder. False if damage hides the frame."""
        packet = next(self._packets, None)
        packet_s = float(self._index.times_s[min(self._position, len(self._index.times_s) - 1)])
        self._position += 1
        passed_over = (
            packet is not None and packet.pts is not None and packet_s < captured_s - TICK_S
        )
        self._codec.skip_frame = "NONREF" if passed_over else "DEFAULT"
        try:
            pictures = self._codec.decode(packet)
            damaged = [self._time_of(picture) for picture in pictures if picture.is_corrupt]
            self._decoded.extend(pictures)
        except av.FFmpegError:
            damaged = [packet_s]
        # Every frame up to the next keyframe builds on a damaged one.
        self.unreadable += [
            Span(max(0, start), max(start, self._next_keyframe_s(start))) for start in damaged
        ]
        return not (damaged and self._is_unreadable(max(0, captured_s)))

    def _as_displayed(self, picture: VideoFrame) -> Any:
        refuse_if_large(self._media.path, picture.width, picture.height)
        aspect = self._stream.sample_aspect_ratio or 1
        width = round(picture.width * aspect) if 0.25 <= aspect <= 4 else picture.width
        pixels = self._reformatter.reformat(picture, width, format="rgb24", threads=1).to_ndarray()
        matrix = picture.side_data.get("DISPLAYMATRIX")
        if matrix is None:
            return np.ascontiguousarray(pixels)
        # FFmpeg's matrix takes (x, y) to (ax + cy, bx + dy): turns and mirrors alike.
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
        if abs(b) > abs(a):
            pixels, a, d = pixels.swapaxes(0, 1), c, b
        return np.ascontiguousarray(pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1])


@contextmanager
def video_reader(media: Media) -> Iterator[VideoReader]:
    assert media.video is not None
    with opened(media.path) as container:
        yield VideoReader(media, media.video, container)
