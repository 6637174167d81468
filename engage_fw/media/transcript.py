"""Reading a transcript into who said what, and when."""

import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from pathlib import Path

import regex
from attrs import evolve, frozen

from engage_fw.errors import ConfigError
from engage_fw.media.cues import Block, parse_cues, read_side_file, skipped_warnings
from engage_fw.media.speakers import BRACKETED, Turn, plain, turns_of
from engage_fw.media.vocabulary import UNSPACED, Vocabulary
from engage_fw.records.spans import Span

ADVICE = "download the transcript as a .vtt or .srt file"
PIECE = regex.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")  # a word, or a sign of unspaced text
ROLLING_GAP_S = 1
ROLLING_SHARE = 0.4  # of the cues repeat the one before them
REPEAT_ACROSS_A_PAUSE = 3  # pieces; fewer may be chance
LONGEST_REPEAT = 200  # pieces


@frozen
class Cue(Span):
    """What one voice says. With `is_sure` false, `speaker` may be words of somebody's sentence."""

    speaker: str | None
    text: str
    is_sure: bool = True


@frozen
class Transcript:
    cues: tuple[Cue, ...]
    speakers: frozenset[str]
    vocabulary: Vocabulary
    warnings: tuple[str, ...] = ()


def _repeated(before: list[str], pieces: list[str]) -> int:
    """How many pieces at the start of a cue stood at the end of the one before."""
    longest = min(len(before), len(pieces), LONGEST_REPEAT)
    return next((n for n in range(longest, 0, -1) if before[-n:] == pieces[:n]), 0)


def _repeats(blocks: list[Block], turns: list[list[Turn]]) -> list[int]:
    """The number of repeated pieces in each cue, all 0 unless the file's captions roll."""
    # Live captions add capitals and punctuation to a line that is already shown.
    pieces = [
        [piece.casefold().strip(".,?!") for turn in cue for piece in PIECE.findall(turn.text)]
        for cue in turns
    ]
    counts = [0]
    for before, number in pairwise(range(len(blocks))):
        voices = {None, *(turn.speaker for turn in turns[before])}
        goes_on = all(turn.speaker in voices for turn in turns[number][:1])
        is_close = blocks[number].start_s - blocks[before].end_s <= ROLLING_GAP_S
        count = _repeated(pieces[before], pieces[number]) if goes_on else 0
        counts.append(count if is_close or count >= REPEAT_ACROSS_A_PAUSE else 0)
    rolls = sum(count > 1 for count in counts) >= ROLLING_SHARE * (len(blocks) - 1)
    return counts if rolls else [0] * len(blocks)


def _without_first(count: int, turns: list[Turn]) -> Iterator[Turn]:
    for turn in turns:
        starts = [piece.start() for piece in PIECE.finditer(turn.text)] if count else [0]
        if count < len(starts) and turn.text:
            yield evolve(turn, text=turn.text[starts[count] :])
        count = max(0, count - len(starts))


def _cues(blocks: list[Block], turns: list[list[Turn]]) -> tuple[Cue, ...]:
    cues: list[Cue] = []
    for block, said, repeated in zip(blocks, turns, _repeats(blocks, turns), strict=True):
        new = list(_without_first(repeated, said))
        if repeated and not new and cues:  # the same words are still being said
            cues[-1] = evolve(cues[-1], end_s=max(cues[-1].end_s, block.end_s))
        cues += (
            Cue(block.start_s, block.end_s, turn.speaker, turn.text, turn.is_sure)
            for turn in new
            if not re.fullmatch(BRACKETED, turn.text)  # a sound, such as [Applause]
        )
    return tuple(cues)


def read_transcript(path: Path, known: Collection[str] = ()) -> Transcript:
    """Reads WebVTT, SRT or SBV. Raises `ConfigError` if no cue can be read.

    `known` are names of people in the call, which make a doubtful label a speaker.
    """
    blocks, bad_lines = parse_cues(read_side_file(path, ADVICE))
    if bad_lines and not blocks:
        raise ConfigError(
            f"{path}, line {bad_lines[0]}: times go like 00:01:05.320 --> 00:01:07.000"
        )
    if not blocks:
        raise ConfigError(f"{path} has no cues; {ADVICE}")
    blocks.sort(key=lambda block: block.start_s)
    vocabulary = Vocabulary(" ".join(plain(block.markup) for block in blocks))
    turns = turns_of(blocks, vocabulary, known)
    speakers = frozenset(turn.speaker for cue in turns for turn in cue if turn.speaker)
    warnings = skipped_warnings("transcript", bad_lines)
    return Transcript(_cues(blocks, turns), speakers, vocabulary, warnings)
