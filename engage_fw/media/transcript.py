"""WebVTT as Zoom and Teams write it, and SRT."""

import html
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from attrs import evolve, frozen

from engage_fw.config.structuring import seconds_of
from engage_fw.errors import ConfigError
from engage_fw.files import read_text
from engage_fw.records.spans import Span

LARGEST_FILE = 50_000_000
TIME = r"(\d+(?::\d{1,2}){1,2}(?:[.,]\d+)?)"
TIMING = re.compile(rf"\s*{TIME}\s*-->\s*{TIME}")
VOICE = re.compile(r"<v(?:\.[^\s<>]*)?\s+([^<>]*)>")
TAG = re.compile(r"</?(?:[biuv]|c|font|lang|ruby|rt)(?:[.\s][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}")
PREFIX = re.compile(
    r"\s*(?:-|>>)?\s*(?:\[([^\]]{1,100})\]:?|((?:[^:(\uff1a]|\([^()]*\)){1,100})(?::(?=\s|$)|\uff1a))\s*"
)
WORDS_OF_A_NAME = 4


@frozen
class Cue(Span):
    speaker: str | None
    text: str


def _blocks(path: Path) -> Iterator[tuple[Span, list[str]]]:
    lines = [line.strip() for line in read_text(path, LARGEST_FILE).splitlines()]
    timings = [number for number, line in enumerate(lines) if "-->" in line and line[:1].isdigit()]
    for number, following in zip(timings, [*timings[1:], len(lines) + 1], strict=False):
        found = TIMING.match(lines[number])
        start, end = (
            (seconds_of(time.replace(",", ".")) for time in found.groups()) if found else (1, 0)
        )
        if end < start:
            raise ConfigError(
                f"{path}, line {number + 1}: times go like 00:01:05.320 --> 00:01:07.000"
            )
        body = lines[number + 1 : following]
        # The line before the next timing is its identifier, if it stands apart or is a number.
        if following <= len(lines) and body and (body[-1].isdigit() or body[-2:-1] == [""]):
            body.pop()
        paragraphs = "\n".join(body).strip().split("\n\n")
        yield Span(start, end), paragraphs[0].splitlines()


def _plain(markup: str) -> str:
    return " ".join(html.unescape(TAG.sub("", markup)).split())


def _lines(path: Path) -> Iterator[tuple[Cue, bool]]:
    """Each line with the speaker of its voice tag, and whether it continues the line before."""
    for span, lines in _blocks(path):
        untagged, *voiced = VOICE.split("\n".join(lines))
        for number, line in enumerate(untagged.splitlines()):
            yield Cue(span.start_s, span.end_s, None, _plain(line)), number > 0
        for speaker, text in zip(voiced[::2], voiced[1::2], strict=True):
            yield Cue(span.start_s, span.end_s, _plain(speaker), _plain(text)), False


def read_transcript(path: Path) -> list[Cue]:
    lines = list(_lines(path))
    if not lines:
        raise ConfigError(f"{path} has no cues; a transcript is WebVTT or SRT")
    prefixes = [None if cue.speaker else PREFIX.match(cue.text) for cue, _ in lines]
    counts = Counter(found[1] or found[2] for found in prefixes if found)
    mostly_named = counts.total() > len(lines) / 2
    cues: list[Cue] = []
    for (cue, continues), found in zip(lines, prefixes, strict=True):
        name = found and (found[1] or found[2])
        # Words before a colon are a name unless plainly a sentence: a leak is worse than a loss.
        if (
            found
            and name
            and (
                mostly_named
                or counts[name] > 1
                or sum(map(str.islower, name.split())) < WORDS_OF_A_NAME
            )
        ):
            cues.append(evolve(cue, speaker=name.strip(), text=cue.text[found.end() :]))
        else:
            cues.append(evolve(cue, speaker=cues[-1].speaker) if continues else cue)
    return cues
