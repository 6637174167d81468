"""Adding quotes and chat counts to a report, without names and without excluded people."""

import re
import textwrap
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from functools import cache

from attrs import evolve

from engage_fw.config.settings import Settings
from engage_fw.media.chat import read_chat
from engage_fw.media.transcript import Cue, read_transcript
from engage_fw.privacy.names import is_name
from engage_fw.privacy.rules import Rules
from engage_fw.records.report import Moment, Report
from engage_fw.records.spans import Span

QUOTE_LENGTH = 420
UNSPACED_SCRIPTS = "\u3040-\u9fff\uac00-\ud7af"


def _name_pattern(names: Iterable[str]) -> re.Pattern[str]:
    """Whole names in any case, and their parts where written as a name is."""
    bare = {re.sub(r"\(.*?\)", "", name).strip() for name in names} - {""}
    parts = {part for name in bare for part in re.findall(r"[^\W\d_]{2,}", name)}
    forms = [
        f"(?i:{re.escape(name)})" for name in sorted(bare, key=len, reverse=True) if " " in name
    ]
    forms += [
        re.escape(form)
        for part in parts
        for form in {part.capitalize(), part.upper(), part[0].upper() + part[1:]}
    ]
    letter = rf"[^\W{UNSPACED_SCRIPTS}]"
    return re.compile(rf"(?<!{letter})(?:{'|'.join(forms) or '(?!)'})(?!{letter})")


class SideFiles:
    """Read when made, so that a bad file stops the run before the long part."""

    def __init__(self, settings: Settings, rules: Rules, unnamed_exclusions: bool) -> None:
        self._rules, self._is_name = rules, cache(is_name)
        self._cues = read_transcript(settings.transcript) if settings.transcript else None
        self._messages = read_chat(settings.chat, settings.chat_offset_s) if settings.chat else None
        self._untraceable = unnamed_exclusions or any(not person.name for person in rules.opted_out)

    def _may_use(self, author: str | None, span: Span) -> bool:
        if not self._rules.opted_out and not self._rules.opt_in_lists:
            return True
        if not author:
            return False
        ends = span.start_s, span.end_s
        for person in self._rules.opted_out:
            applies = any(map(person.applies_at, ends)) or any(map(span.overlap_s, person.times))
            if applies and self._is_name(author, person.name or "") is not False:
                return False
        return all(
            any(
                p.name and all(map(p.applies_at, ends)) and self._is_name(author, p.name)
                for p in people
            )
            for people in self._rules.opt_in_lists
        )

    def annotate(self, report: Report) -> Report:
        if self._untraceable and (self._cues is not None or self._messages is not None):
            return _warned(
                report,
                "An exclusion is not tied to a name, "
                "so no words are quoted and no chat is counted.",
            )
        if self._cues is not None:
            report = self._quoted(report, self._cues)
        return report if self._messages is None else self._with_chat(report)

    def _quoted(self, report: Report, cues: list[Cue]) -> Report:
        if self._rules.profile.fewest_people > 1:
            return _warned(
                report, f"No words are quoted under privacy profile {self._rules.profile.name}."
            )
        names = _name_pattern(
            filter(None, [*(cue.speaker for cue in cues), *(p.name for p in self._rules.people)])
        )

        def quoted(moment: Moment) -> Moment:
            during = (
                cue for cue in cues if moment.overlap_s(cue) and self._may_use(cue.speaker, cue)
            )
            words = names.sub("[name]", " ".join(cue.text for cue in during)).strip()
            lines = textwrap.wrap(words, QUOTE_LENGTH, max_lines=1, placeholder=" …")
            return evolve(moment, quote=lines[0] if lines else None)

        if all(cue.start_s > report.duration_s for cue in cues):
            report = _warned(report, "The transcript starts after the recording ends.")
        return evolve(
            report,
            highlights=tuple(map(quoted, report.highlights)),
            lowlights=tuple(map(quoted, report.lowlights)),
        )

    def _with_chat(self, report: Report) -> Report:
        starts, authors, outside = [i.start_s for i in report.intervals], defaultdict(list), 0
        for message in self._messages or ():
            time_s = max(0, message.time_s)
            if not self._may_use(message.author, Span(time_s, time_s)):
                continue
            if 0 <= message.time_s <= report.duration_s:
                authors[bisect_right(starts, time_s) - 1].append(message.author)
            else:
                outside += 1
        if outside:
            report = _warned(
                report,
                f"Chat messages outside the recording: {outside}. "
                "If the chat's clock starts earlier, set --chat-offset.",
            )
        fewest = self._rules.profile.fewest_people
        intervals = (
            evolve(
                interval,
                chat_messages=None if 0 < len(set(authors[n])) < fewest else len(authors[n]),
            )
            for n, interval in enumerate(report.intervals)
        )
        return evolve(report, intervals=tuple(intervals))


def _warned(report: Report, warning: str) -> Report:
    return evolve(report, warnings=(*report.warnings, warning))
