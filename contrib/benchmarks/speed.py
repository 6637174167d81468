"""Time whole `engage` processes beside ffmpeg. Run it on an idle machine; it needs ffmpeg."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from contrib import datasets
from engage_fw import load_report

ENGAGE = [sys.executable, "-m", "engage_fw"]
FFMPEG = ["ffmpeg", "-v", "error", "-y"]
H264 = ["-c:v", "libx264", "-preset", "superfast", "-c:a", "copy"]
CASES = ("help", "ten", "dense", "faces", "keyframes", "hundred", "lecture", "privacy")


def timed(*command: Any) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return time.perf_counter() - started, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


class Bench:
    def __init__(self, folder: Path, repeats: int, flags: list[str]) -> None:
        self.folder, self.repeats, self.flags = folder, repeats, flags
        self.meeting = datasets.reference("data/meeting/meeting.mp4")

    def looped(self, source: Path, times: int) -> Path:
        path = self.folder / f"{source.stem}-{times}.mp4"
        if not path.exists():
            timed(*FFMPEG, "-stream_loop", times - 1, "-i", source, "-c", "copy", path)
        return path

    def minute(self, name: str, *encoding: Any) -> Path:
        """The meeting's first minute, encoded anew and played ten times."""
        path = self.folder / f"{name}.mp4"
        if not path.exists():
            timed(*FFMPEG, "-t", 60, "-i", self.meeting, *H264, *encoding, path)
        return self.looped(path, 10)

    def best(self, title: str, *command: Any) -> float:
        seconds, megabytes = min(timed(*command) for _ in range(self.repeats))
        print(f"{title}: {seconds:.2f} s, {megabytes:.0f} MB", flush=True)
        return seconds

    def analysis(self, title: str, recording: Path, *flags: Any, per_minute: int = 6) -> float:
        output = self.folder / "out"
        seconds = self.best(
            title,
            *ENGAGE,
            "analyze",
            recording,
            "-o",
            output,
            "--frames-per-minute",
            per_minute,
            *flags,
            *self.flags,
        )
        report = load_report(output)
        timings = ", ".join(
            f"{name} {each:.1f}" for name, each in report.timings.items() if each > 0.1
        )
        print(f"    {report.participants or 0:.0f} in view; {timings}")
        return seconds

    def help(self) -> None:
        self.best("engage --help", *ENGAGE, "--help")

    def _beside_ffmpeg(self, seconds: float, recording: Path) -> None:
        decoding = self.best("ffmpeg", *FFMPEG, "-i", recording, "-f", "null", "-")
        print(f"    {seconds / decoding:.2f} of ffmpeg's time")

    def ten(self) -> None:
        recording = self.looped(self.meeting, 2)
        self._beside_ffmpeg(self.analysis("10 minutes", recording), recording)

    def dense(self) -> None:
        self.analysis("30 frames a minute", self.looped(self.meeting, 2), per_minute=30)

    def faces(self) -> None:
        for side in 3, 5, 7:
            grid = (
                f"crop=480:270:0:135,scale=274:154,fps=5,split={side**2},"
                f"xstack=grid={side}x{side},pad=1920:1080,fps=25"
            )
            self.analysis(
                f"{side**2} faces", self.minute(f"grid{side}", "-filter_complex", grid, "-g", 100)
            )

    def keyframes(self) -> None:
        self.analysis(
            "one keyframe a minute", self.minute("sparse", "-g", 1500, "-sc_threshold", 0)
        )

    def hundred(self) -> None:
        self.analysis("100 minutes", self.looped(self.meeting, 20))

    def lecture(self) -> None:
        recording = datasets.reference("data/lecture/lecture.mp4")
        self._beside_ffmpeg(self.analysis("the lecture", recording, per_minute=12), recording)

    def privacy(self) -> None:
        photo = self.meeting.with_name("opt_out.jpg")
        for title, flags in (
            ("nobody excluded", []),
            ("by photo", ["--exclude-photo", photo]),
            ("by name", ["--exclude-name", "David Kim"]),
        ):
            self.analysis(f"the meeting, {title}", self.meeting, *flags, per_minute=12)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, epilog="Other flags go to `engage analyze`."
    )
    parser.add_argument("--case", action="append", choices=CASES, help="only these (all)")
    parser.add_argument("--repeats", type=int, default=2, help="the quickest run counts")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the test recordings")
    args, flags = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(args.keep or Path(folder), args.repeats, flags)
        for case in args.case or CASES:
            getattr(bench, case)()


if __name__ == "__main__":
    main()
