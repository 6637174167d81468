"""Opening a feed."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import av
from av.container import InputContainer

from engage_fw.media.demuxing import FORMATS, LENIENT_TAGS
from engage_fw.records.feeds import Feed

DEVICE_POLL_S = 0.01


class Connector:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._process: subprocess.Popen[bytes] | None = None

    @contextmanager
    def connected(self) -> Iterator[InputContainer]:
        """Raises `av.FFmpegError` or `OSError`, whose `strerror` does not hold the address."""
        feed = self._feed
        options = {**feed.options, "protocol_whitelist": ",".join(feed.protocols) or "none"}
        if not feed.format:
            options["format_whitelist"] = FORMATS
        elif not any(feed.format in names.split(",") for names in av.formats_available):
            raise OSError(0, f"this build of PyAV has no {feed.format}")
        with ExitStack() as stack:
            source: Any = feed.input
            if feed.command:
                self._process = stack.enter_context(
                    subprocess.Popen(
                        feed.command, bufsize=0, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
                    )
                )
                stack.callback(self.interrupt)
                source = self._process.stdout
            yield stack.enter_context(
                av.open(source, "r", feed.format, container_options=options, **LENIENT_TAGS)
            )

    def interrupt(self) -> None:
        """End the feed's program, if it has one. Any thread may call this."""
        if self._process:
            self._process.kill()


def _demuxed(container: InputContainer) -> Iterator[Any]:
    while True:
        try:
            yield from container.demux()
            return
        except BlockingIOError:  # some devices do not wait for their next frame
            time.sleep(DEVICE_POLL_S)


def timed_packets(container: InputContainer) -> Iterator[Any]:
    """The packets with a payload, up to the end or to where the connection breaks.

    RTSP gives its first keyframe no time, so such a packet is placed just before the next one.
    """
    untimed: dict[int, Any] = {}  # by stream
    with suppress(av.FFmpegError):
        for packet in (each for each in _demuxed(container) if each.size):
            stamp = packet.pts if packet.dts is None else packet.dts
            if stamp is None:
                untimed.setdefault(packet.stream_index, packet)
                continue
            if earlier := untimed.pop(packet.stream_index, None):
                earlier.pts = earlier.dts = stamp - 1
                yield earlier
            yield packet
