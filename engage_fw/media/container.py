"""Opening a recording, and a quick pass over its packets to learn what it really holds."""

import math
from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import av
import numpy as np
from attrs import define, field, frozen
from av.container import InputContainer
from av.stream import Disposition, Stream
from numpy.typing import NDArray

from engage_fw.errors import MediaError
from engage_fw.records.frames import Recording
from engage_fw.records.limits import LONGEST_S, MOST_PIXELS
from engage_fw.records.spans import Span

# Only self-contained formats: playlists and the like would open other files or URLs.
FORMATS = (
    "mov,matroska,avi,mpeg,mpegts,flv,asf,ogg,mxf,nut,ivf,"
    "yuv4mpegpipe,wav,w64,aiff,caf,flac,mp3,aac,ac3,amr"
)
STATE_THEIR_LENGTH = ("mov", "matroska", "avi", "flv", "asf", "flac")
SHORTEST_GAP_S = 1.0
SKIPPED_BYTES = 2048  # more than any container puts between two packets


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    try:
        if not path.is_file():
            raise MediaError(f"{path} is not a file" if path.exists() else f"{path} does not exist")
        if not path.stat().st_size:
            raise MediaError(f"{path} is empty")
        options = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
        container = av.open(f"file:{path}", container_options=options, metadata_errors="replace")
    except OSError as error:
        raise MediaError(f"cannot read {path}: {error.strerror}") from error
    except av.FFmpegError as error:
        raise MediaError(
            f"{path} is not a video or sound recording, or is too damaged to open"
        ) from error
    with container:
        yield container


def packets(container: InputContainer, *streams: Stream) -> Iterator[Any]:
    """Packets with a payload and a time, up to the end or to where the file stops making sense."""
    try:
        for packet in container.demux(*streams):
            if packet.size and (packet.pts is not None or packet.dts is not None):
                yield packet
    except av.FFmpegError:
        return


def time_of(packet: Any) -> float:
    """On the container's clock."""
    return float((packet.dts if packet.pts is None else packet.pts) * float(packet.time_base))


@frozen(eq=False)
class VideoIndex:
    """The video packets, in the order of the file."""

    stream: int
    times_s: NDArray[np.float64]
    keyframes: NDArray[np.intp]
    end_s: float


@frozen
class Media:
    path: Path
    recording: Recording
    origin_s: float  # the container's clock at the start of the recording
    video: VideoIndex | None
    audio_streams: tuple[int, ...]
    missing: tuple[Span, ...]  # stretches that are absent from a damaged or cut file


@define
class _Scan:
    """On the container's clock."""

    start_s: float = math.inf
    end_s: float = -math.inf
    video_end_s: float = -math.inf
    video_times: "array[float]" = field(factory=lambda: array("d"))
    keyframes: list[int] = field(factory=list)
    streams: set[int] = field(factory=set)
    holes: list[tuple[float, float]] = field(factory=list)


def _refuse_if_long(path: Path, duration_s: float) -> None:
    if duration_s > LONGEST_S + 1:
        raise MediaError(f"{path} is longer than the limit of {LONGEST_S // 3600} hours")


def refuse_if_large(path: Path, width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise MediaError(f"{path} is {width}x{height}, over the limit of 8K")


def _scan(
    path: Path, container: InputContainer, video: Stream | None, audio: list[Stream]
) -> _Scan:
    scan, next_byte = _Scan(), 0
    wanted = {stream.index for stream in (video, *audio) if stream}
    resyncs = not container.format.name.startswith("mov")  # which goes by its index instead
    for packet in packets(container):
        start, stream = time_of(packet), packet.stream_index
        # A pause in all streams is a hole only if the demuxer also had to skip bytes.
        skipped = resyncs and packet.pos is not None and packet.pos - next_byte > SKIPPED_BYTES
        if scan.streams and skipped and start - scan.end_s > SHORTEST_GAP_S and stream in wanted:
            scan.holes.append((scan.end_s, start))
        elif scan.holes and scan.holes[-1][0] <= start < scan.holes[-1][1] - SHORTEST_GAP_S:
            scan.holes.pop()  # the packets were only out of order
        if packet.pos is not None:
            next_byte = max(next_byte, packet.pos + packet.size * 1.1)
        if stream not in wanted:
            continue
        end = start + (packet.duration or 0) * float(packet.time_base)
        if video and stream == video.index:
            if packet.is_keyframe:
                scan.keyframes.append(len(scan.video_times))
            scan.video_times.append(start)
            scan.video_end_s = max(scan.video_end_s, end)
        scan.streams.add(stream)
        scan.start_s, scan.end_s = min(scan.start_s, start), max(scan.end_s, end)
        _refuse_if_long(path, scan.end_s - scan.start_s)
    return scan


def _streams(path: Path, container: InputContainer) -> tuple[Stream | None, list[Stream]]:
    moving = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
    for stream in (*moving[:1], *container.streams.audio):
        if stream.codec_context is None:
            raise MediaError(f"{path} has {stream.type} in a codec that cannot be decoded")
    if moving:
        refuse_if_large(path, moving[0].width, moving[0].height)
    return (moving[0] if moving else None), list(container.streams.audio)


def probe(path: Path) -> Media:
    """Headers often lack the length or misstate it, so the packets are asked instead."""
    with opened(path) as container:
        video, audio = _streams(path, container)
        stated_start_s = (container.start_time or 0) / av.time_base
        stated_end_s = 0.0
        if container.format.name.startswith(STATE_THEIR_LENGTH):
            stated_end_s = (container.duration or 0) / av.time_base
        _refuse_if_long(path, stated_end_s - stated_start_s)
        scan = _scan(path, container, video, audio)
        video_stream = video.index if video else None
        audio_streams = tuple(stream.index for stream in audio if stream.index in scan.streams)
    # Packets before the stated start only prime the decoder.
    origin = max(scan.start_s, stated_start_s)
    if not scan.streams or scan.end_s <= origin:
        raise MediaError(f"{path} holds no video or sound")
    if stated_end_s > scan.end_s + 2 * SHORTEST_GAP_S:
        scan.holes.append((scan.end_s, stated_end_s))
        scan.end_s = stated_end_s
    index = None
    if video_stream is not None and scan.video_times:
        keyframes = np.array(scan.keyframes or [0])
        index = VideoIndex(
            video_stream, np.array(scan.video_times) - origin, keyframes, scan.video_end_s - origin
        )
    recording = Recording(
        path.name, round(scan.end_s - origin, 3), index is not None, bool(audio_streams)
    )
    missing = tuple(
        Span(max(0, start - origin), end - origin) for start, end in scan.holes if end > origin
    )
    return Media(path, recording, origin, index, audio_streams, missing)
