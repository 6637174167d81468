"""Every command replaces only its own earlier output, and never an input."""

import errno
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path, PureWindowsPath

import pytest
import toy_world
from PIL import Image

from engage_fw import Report
from engage_fw.media.finding import relative_names
from engage_fw.output.folder import OutputFolder
from engage_fw.output.report_file import load_report

PICTURE_FLAGS = "--face squares --head-pose marks --landmarks none --emotion none --measure none"


@pytest.fixture
def faces(engage, toys):
    Path("in").mkdir()
    Image.fromarray(toy_world.picture(["Ana"])).save("in/a.png")
    return partial(engage, "faces", "in", *PICTURE_FLAGS.split())


@pytest.mark.parametrize("name", ["call.mp4", "in/a.png", "consent.toml", "marks.csv"])
def test_faces_replaces_no_file_of_the_users(faces, call, name):
    Path("marks.csv").write_text("source,mark")
    consent = toy_world.consent("version = 1")
    before = Path(name).read_bytes()
    assert name in faces("-o", name, "--opt-out", consent, status=2).stderr
    assert Path(name).read_bytes() == before


def test_faces_replaces_its_own_table_and_drawings(faces):
    for _ in range(2):
        assert "1 pictures" in faces("-o", "faces.csv", "--draw", "in").stdout
    Image.new("RGB", (9, 9)).save("a.png.faces.jpg")
    assert "would be replaced" in faces("--draw", ".", status=2).stderr


@pytest.mark.parametrize("suffix", ["jpg", "png"])
def test_the_contact_sheet_replaces_only_a_contact_sheet(engage, toys, call, suffix):
    check = partial(engage, "privacy", "check", call, "--face", "squares", "-o")
    Image.new("RGB", (9, 9)).save(f"holiday.{suffix}")
    check(f"holiday.{suffix}", status=2)
    assert Image.open(f"holiday.{suffix}").size == (9, 9)
    for _ in range(2):
        check(f"sheet.{suffix}")
    listed = check(f"sheet.{suffix}", "--exclude-photo", f"sheet.{suffix}", status=2)
    assert "is an input" in listed.stderr


def test_an_input_in_the_output_folder_is_never_removed(analyze_call, engage, toy_flags, call):
    analyze_call("out", report="chapters")
    engage("clips", "out", call)
    Path("link.mp4").symlink_to("out/highlight-1.mp4")
    for inputs in ["out/highlight-1.mp4"], ["link.mp4"], [call, "--transcript", "out/chapters.vtt"]:
        assert "is an input" in engage("analyze", *inputs, "-o", "out", *toy_flags, status=2).stderr
    assert {"highlight-1.mp4", "chapters.vtt"} < {path.name for path in Path("out").iterdir()}


def test_clips_come_only_from_the_analysed_file(analyze_call, engage, call, tmp_path):
    analyze_call("out")
    twin = toy_world.record(tmp_path / "twin.mp4", people=["Cy"])
    assert "not the same file" in engage("clips", "out", twin, status=2).stderr
    engage("clips", "out", shutil.copy(call, "renamed.mp4"))


def test_runs_into_one_folder_each_publish_whole():
    def publish(number):
        report = Report(recording=str(number), duration_s=1)
        OutputFolder(Path("out")).publish(report, {f"{number}.txt": b"", "a.txt": b"%d" % number})

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(publish, range(24)))
    last = load_report("out").recording
    assert Path("out/a.txt").read_text() == last
    assert {path.name for path in Path("out").iterdir()} == {"report.json", "a.txt", f"{last}.txt"}


def test_a_full_disk_while_cutting_clips_gives_one_line(analyze_call, engage, call, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    analyze_call("out")
    monkeypatch.setattr("engage_fw.tools.clips.write_recording", full)
    assert engage("clips", "out", call, status=1).stderr == "error: No space left on device\n"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", ["plugins", "--help", "report --schema"])
def test_a_full_standard_output_gives_one_line(arguments):
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "engage_fw", *arguments.split()]
        result = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr) == (1, "error: No space left on device\n")


def test_paths_on_two_windows_drives_get_names():
    paths = list(map(PureWindowsPath, [r"C:\a\x.mp4", r"D:\a\x.mp4", r"\\nas\talks\y.mp4"]))
    names = relative_names(paths, [path.parent for path in paths])
    assert [name.as_posix() for name in names] == ["C/a/x.mp4", "D/a/x.mp4", "nastalks/y.mp4"]


def test_a_renamed_report_does_not_replace_the_one_beside_it(engage, analyze_call, call):
    analyze_call("out", interval=5)
    Path("out/last-week.json").write_bytes(Path("out/report.json").read_bytes())
    analyze_call("out", per_face=True)
    for command in ("report", "out/last-week.json"), ("clips", "out/last-week.json", call):
        assert "another report" in engage(*command, status=2).output
    assert Path("out/faces.csv").exists()
