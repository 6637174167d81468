"""The built-in sources, against FFmpeg on loopback and an X server of our own."""

import shutil
import socket
import subprocess
import time
from pathlib import Path

import pytest
import toy_world

from engage_fw import FeedRequest, FrameAnalyzed, IntervalFinished, LiveStatus
from engage_fw.plugins.feeds import feed_for
from engage_fw.records.rules import Rules


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def send(path, *output):
    """Try until the watch listens. The pace lets SRT deliver its buffer before the sender exits."""
    command = ["ffmpeg", "-v", "error", "-readrate", "15", "-i", path, "-c", "copy", *output]
    for _ in range(40):
        if not (done := subprocess.run(command, capture_output=True, timeout=60)).returncode:
            return
        time.sleep(0.2)
    pytest.fail(done.stderr.decode())


def test_a_file_is_followed_as_it_grows(start_watch):
    content = toy_world.record(Path("whole.mkv"), 40).read_bytes()
    with Path("growing.mkv").open("wb", 0) as file:
        file.write(content[: len(content) * 2 // 3])
        run = start_watch("growing.mkv", interval=10)
        run.wait_for(IntervalFinished)
        file.write(content[len(content) * 2 // 3 :])
        run.wait_for(FrameAnalyzed, lambda event: event.frame.time_s > 35)
    assert [interval.participants for interval in run.stop().intervals] == [2] * 4


@needs("ffmpeg")
def test_a_stream_that_drops_is_waited_for_and_the_gap_is_named(start_watch):
    path = toy_world.record(Path("call.mkv"), 12)
    address = f"rtmp://127.0.0.1:{free_port()}/live/secret-key"
    run = start_watch(address, listen=True, frames_per_minute=60)
    send(path, "-f", "flv", address)
    run.wait_for(LiveStatus, lambda status: not status.is_receiving)
    send(path, "-f", "flv", address)
    run.wait_for(FrameAnalyzed, lambda event: event.frame.time_s > 20)
    report = run.stop()
    assert [(gap.stream, round(gap.start_s)) for gap in report.unreadable] == [
        ("video", 12),
        ("audio", 12),
    ]
    assert "The stream was interrupted: its video is missing from 0:12" in report.warnings[0]
    assert report.participants == 2
    assert "secret" not in Path("out/report.json").read_text()


@needs("ffmpeg")
@pytest.mark.parametrize(
    ("scheme", "output"),
    [("srt", ["-f", "mpegts"]), ("rtsp", ["-f", "rtsp", "-rtsp_transport", "tcp"])],
)
def test_a_stream_that_ends_for_good_gives_its_report(start_watch, scheme, output):
    if scheme == "srt" and b" srt" not in subprocess.check_output(["ffmpeg", "-protocols"]):
        pytest.skip("needs an ffmpeg with SRT")
    address = f"{scheme}://127.0.0.1:{free_port()}"
    run = start_watch(address, listen=True, wait_s=0)
    send(toy_world.record(Path("call.mkv"), 20), *output, address)
    report = run.report()
    assert (report.recording, report.participants) == (address, 2)
    assert report.intervals[0].pause_s > 10


@needs("Xvfb")
def test_the_screen_is_captured(start_watch, install):
    colours = set()

    class Looks(toy_world.Squares):
        @toy_world.hookimpl
        def detect_faces(self, frames):
            colours.update((frame.pixels.shape, frame.pixels[0, 0, 0]) for frame in frames)
            return super().detect_faces(frames)

    install("face", "looks", Looks)
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "320x240x24", "-wr", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            display = int(server.stdout.readline())
            run = start_watch(f"screen::{display}", face="looks", interval=1, frames_per_minute=120)
            run.wait_for(IntervalFinished)
            assert run.stop().recording == "screen"
        finally:
            server.terminate()
    assert colours == {((240, 320, 3), 255)}


@pytest.mark.parametrize(
    ("system", "address", "expected"),
    [
        ("Linux", "camera", ("v4l2", "/dev/video0")),
        ("Darwin", "camera:1:0", ("avfoundation", "1:0")),
        ("Windows", "camera:OBS Virtual Camera", ("dshow", "video=OBS Virtual Camera")),
        ("Windows", "screen", ("gdigrab", "desktop")),
        ("Windows", "rtsp://me:password@127.0.0.1:8554/key", ("rtsp", "rtsp://me:password@")),
    ],
)
def test_an_address_picks_its_device(monkeypatch, system, address, expected):
    monkeypatch.setattr("platform.system", lambda: system)
    feed = feed_for(FeedRequest(address), Rules())
    assert (feed.format, feed.input[: len(expected[1])]) == expected
    assert "password" not in repr(feed)
