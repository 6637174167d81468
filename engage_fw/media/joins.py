"""Finding where recordings were joined end to end, as by `cat`.

FFmpeg reads such a file with the clock, and often the codec settings, of its first part, or stops
where that part ends. A finder watches the packets go by, and then names the parts' byte ranges so
that each can be opened afresh.
"""

import math
import re
from abc import ABC, abstractmethod
from itertools import pairwise
from mmap import mmap
from typing import Any

from attrs import define

# How a file of each format begins.
FILE_HEADERS = {
    "ogg": rb"OggS\x00\x02",
    "matroska": rb"\x1a\x45\xdf\xa3.{1,40}(?:matroska|webm)",
    "mov": rb"\x00\x00\x00.ftyp",
    "flv": rb"FLV\x01.\x00\x00\x00\x09",
    "avi": rb"RIFF....AVI LIST",
    "wav": rb"RIFF....WAVE",
    "flac": rb"fLaC[\x00\x80]\x00\x00\x22",
}
# MPEG streams have no file header, but can be entered at a program table or a pack header.
ENTRY_POINTS = {"mpegts": b"\x47\x40\x00", "mpeg": b"\x00\x00\x01\xba"}
ENTRY_POINT_BYTES = 1024  # how far one lies before the first packet, at most
PADDING_BYTES = 8192  # an MPEG stream may end in this many bytes without a packet
REWIND_S = 0.5
LEAP_S = 10  # the ffmpeg program also takes a longer leap for a new clock
INTERLEAVING_S = 2  # how far one stream may lag behind another
JOIN_PACKETS = 50  # all streams change to the new clock within this many packets


class JoinFinder(ABC):
    suspects_join = False

    @abstractmethod
    def see(self, packet: Any, stream: int, time_s: float) -> None:
        """Take the next video or sound packet, with its presentation time."""

    @abstractmethod
    def parts(self, content: mmap, start: int, read_to: int, end: int) -> list[tuple[int, int]]:
        """The byte ranges of the parts from `start` to `end`, where packets ended at `read_to`."""


class _ByHeader(JoinFinder):
    """Searches the bytes after the last packet, and all others only if time ran backwards."""

    def __init__(self, format: str) -> None:
        self._format, self._latest_s = format, math.nan
        self.suspects_join = format in ("ogg", "flac")  # whose demuxers may hide a join

    def see(self, packet: Any, stream: int, time_s: float) -> None:
        if time_s < self._latest_s - INTERLEAVING_S:
            self.suspects_join = True
        self._latest_s = time_s

    def parts(self, content: mmap, start: int, read_to: int, end: int) -> list[tuple[int, int]]:
        header = re.compile(FILE_HEADERS[self._format], re.DOTALL)
        searched_from = start if self.suspects_join else read_to
        found = [match.start() for match in header.finditer(content, searched_from, end)]
        if self._format == "ogg":  # each stream of a part has a first page, one after the other
            following = {_end_of_ogg_page(content, page) for page in found}
            found = [page for page in found if page not in following]
        return list(pairwise(sorted({start, *found, end})))


def _end_of_ogg_page(content: mmap, page: int) -> int:
    """Byte 26 counts the segments, and their sizes follow it."""
    segments = sum(content[page + 26 : page + 27])
    return page + 27 + segments + sum(content[page + 27 : page + 27 + segments])


class _BySampleRate(JoinFinder):
    """Raw AAC has no timestamps, and FFmpeg makes them up from the first frame's sample rate."""

    def __init__(self) -> None:
        self._rate_code: int | None = None
        self._changes: list[int] = []

    def see(self, packet: Any, stream: int, time_s: float) -> None:
        rate_code = memoryview(packet)[2] & 0b00111100  # of the ADTS header
        if self._rate_code not in (None, rate_code):
            self._changes.append(packet.pos)
        self._rate_code = rate_code

    def parts(self, content: mmap, start: int, read_to: int, end: int) -> list[tuple[int, int]]:
        return list(pairwise([start, *(start + change for change in self._changes), end]))


@define
class _Jump:
    """Where one stream changes its clock."""

    last_old_byte: int  # 0 for a stream that is new
    first_new_byte: int


class _ByClock(JoinFinder):
    def __init__(self, format: str) -> None:
        self._entry_point = ENTRY_POINTS[format]
        self._latest: dict[int, tuple[float, int]] = {}  # each stream's time and byte
        self._now_s = math.nan
        self._joins: list[dict[int, _Jump]] = []
        self._join_byte = 0
        self._packets_left = 0  # until the latest join is complete

    def see(self, packet: Any, stream: int, time_s: float) -> None:
        byte = packet.pos
        if byte is None:
            return  # it shares a timestamp with the packet before, and FFmpeg guessed its own
        joining = self._packets_left > 0
        if not joining and byte < self._join_byte:
            return  # the last of a stream that has ended, which FFmpeg held back
        if packet.dts is not None:
            time_s = packet.dts * float(packet.time_base)  # which ascends even with B-frames
        before_s, byte_before = self._latest.get(stream, (self._now_s - INTERLEAVING_S, 0))
        leapt = time_s > (before_s if joining else max(before_s, self._now_s)) + LEAP_S
        if leapt or time_s < before_s - REWIND_S or (joining and stream not in self._latest):
            self._note(stream, _Jump(byte_before, byte))
        self._latest[stream], self._now_s = (time_s, byte), time_s
        if joining:
            self._packets_left -= 1
            if not self._packets_left:
                self._complete_join()

    def _note(self, stream: int, jump: _Jump) -> None:
        self.suspects_join = True
        if not self._packets_left or stream in self._joins[-1]:
            self._joins.append({})
            self._join_byte, self._packets_left = jump.first_new_byte, JOIN_PACKETS
        self._joins[-1][stream] = jump

    def _complete_join(self) -> None:
        join = self._joins[-1]
        others_go_on = any(
            byte > self._join_byte for each, (_, byte) in self._latest.items() if each not in join
        )
        if others_go_on and not any(jump.last_old_byte for jump in join.values()):
            self._joins.pop()  # new streams beside the old: a second program, with its own clock
        else:  # a stream that starts later in the new part has no clock to continue
            self._latest = {each: self._latest[each] for each in join}

    def parts(self, content: mmap, start: int, read_to: int, end: int) -> list[tuple[int, int]]:
        def entry_before(byte: int) -> int:
            byte += start
            found = content.rfind(self._entry_point, max(start, byte - ENTRY_POINT_BYTES), byte)
            return found if found > start else byte

        edges = [start]
        for join in self._joins:
            new = [jump.first_new_byte for jump in join.values()]
            # In a broadcast the streams change one by one. What lies between has no single clock.
            mixed = any(jump.last_old_byte > min(new) for jump in join.values())
            edges += [entry_before(min(new)), entry_before(max(new) if mixed else min(new))]
        # PyAV passes over streams that first appear late, as those of another program do.
        unread = not self._joins and end - read_to > PADDING_BYTES
        if unread and (entry := content.find(self._entry_point, read_to, end)) > start:
            edges += [entry, entry]
        return list(zip(edges[::2], [*edges[1::2], end], strict=True))


def join_finder(format: str) -> JoinFinder | None:
    if format in FILE_HEADERS:
        return _ByHeader(format)
    if format in ENTRY_POINTS:
        return _ByClock(format)
    return _BySampleRate() if format == "aac" else None
