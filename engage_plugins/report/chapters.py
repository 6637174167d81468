"""The highlights and lows as WebVTT chapters."""

import html

from engage_fw import Plugin, Report, hookimpl


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"


class Chapters(Plugin):
    """chapters.vtt, with a chapter for each highlight and low, for a video player."""

    infers = ()
    reusable = True

    @hookimpl
    def render_report(self, report: Report) -> dict[str, str]:
        titled = [
            (moment, " ".join(f"{kind} {rank}: {moment.reason}".split()))
            for kind, moments in (("Highlight", report.highlights), ("Low", report.lowlights))
            for rank, moment in enumerate(moments, 1)
        ]
        cues = [
            f"{_timestamp(moment.start_s)} --> "
            f"{_timestamp(moment.end_s)}\n{html.escape(title, quote=False)}\n"
            for moment, title in sorted(titled, key=lambda each: each[0].start_s)
        ]
        return {"chapters.vtt": "\n".join(["WEBVTT\n", *cues])}
