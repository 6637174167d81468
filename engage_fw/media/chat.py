"""Zoom's chat files. Only who wrote, and when, is read."""

import re
from pathlib import Path

from attrs import frozen

from engage_fw.config.structuring import seconds_of
from engage_fw.errors import ConfigError
from engage_fw.files import read_text
from engage_fw.media.transcript import LARGEST_FILE

TIME = r" *(?:\d{4}-\d\d-\d\d )?(\d{1,2}:\d\d:\d\d)"
SAVED_BY_A_PARTICIPANT = re.compile(
    rf"{TIME}\s+From\s+(.{{1,200}}?)(?:\s+[Tt]o\s+(.{{1,200}}?))?\s*:(?:\s|$)"
)
SAVED_IN_THE_CLOUD = re.compile(rf"{TIME}\s+(?:([^\t]{{1,200}}?)\s*:\t|(.{{1,200}}?)\s*:(?:\s|$))")
PRIVATE = re.compile(r"\((?:direct message|privately)\)", re.IGNORECASE)


@frozen
class Message:
    time_s: float
    author: str


def read_chat(path: Path, offset_s: float) -> list[Message]:
    """`offset_s` is the time on the chat's clock at which the recording starts."""
    text, messages = read_text(path, LARGEST_FILE), []
    for line in text.splitlines():  # any other line continues a message
        if found := SAVED_BY_A_PARTICIPANT.match(line):
            if not PRIVATE.search(found[3] or ""):
                messages.append(Message(seconds_of(found[1]) - offset_s, found[2]))
        elif found := SAVED_IN_THE_CLOUD.match(line):
            messages.append(Message(seconds_of(found[1]) - offset_s, found[2] or found[3]))
    if text.strip() and not messages and not PRIVATE.search(text):
        raise ConfigError(
            f"{path} has no messages; a line of a Zoom chat goes HH:MM:SS<tab>Name:<tab>text"
        )
    return messages
