"""Transcripts, chats and clips."""

from pathlib import Path

import pytest
import toy_world

from engage_fw import ConfigError, analyze, open_recording
from engage_fw.media.chat import read_chat
from engage_fw.media.transcript import read_transcript

ZOOM = """WEBVTT

1
00:00:05.320 --> 00:00:08.000
Ana: Costs fell <b>by</b> half & more.

2
00:00:08.000 --> 00:00:11.000
Ben (he/him): Thanks, Ana, is 3 < 4?

3
00:00:11.000 --> 00:00:12.000
Good point.
"""
TEAMS = """\ufeffWEBVTT\r
\r
NOTE made by Teams\r
\r
a1b2/17-0\r
0:0:5.320 --> 0:0:8.0 align:start\r
<v Ana>Costs fell by\r
half &amp; more.</v>\r
\r
a1b2/18-0\r
00:08.000 --> 00:11.000\r
<v Ben (he/him)>Thanks, Ana, is 3 &lt; 4?</v>\r
\r
00:11.000 --> 00:12.000\r
Good point."""
SRT = (
    ZOOM.removeprefix("WEBVTT\n\n")
    .replace(".320", ",320")
    .replace(".000", ",000")
    .replace("Ana: ", "[Ana] ")
)
CHAT = (
    "00:00:03\tAna:\tHello\nand a second "
    "line\n00:00:04\tBen:\t=1+1\n00:00:25\tAna:\tAt 10:00:00 we: stop\n"
)


def file(text, name="a.vtt"):
    Path(name).write_bytes(text.encode())
    return Path(name)


@pytest.fixture
def run(toys, tmp_path):
    video = toy_world.record(tmp_path / "call.mp4", 40, claps=[(12, 16)])
    side_files = {"transcript": file(ZOOM), "chat": file(CHAT, "chat.txt"), "interval": 20}
    return lambda **settings: analyze(video, "out", **(toys | side_files | settings))


def said(report):
    return report.highlights[0].quote, [interval.chat_messages for interval in report.intervals]


@pytest.mark.parametrize(
    "text", [ZOOM, TEAMS, SRT, SRT.replace("\n\n", "\n"), ZOOM.replace("\n", " \n")]
)
def test_every_form_of_transcript_reads_alike(text):
    assert [(c.start_s, c.end_s, c.speaker, c.text) for c in read_transcript(file(text))] == [
        (5.32, 8, "Ana", "Costs fell by half & more."),
        (8, 11, "Ben (he/him)", "Thanks, Ana, is 3 < 4?"),
        (11, 12, None, "Good point."),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Just words.", "no cues"),
        ("WEBVTT\n\n00:09.0 --> 00:01.0\nA", "line 3"),
        ("1\n0:0x --> y\nA", "line 2"),
    ],
)
def test_a_bad_transcript_is_refused(text, message):
    with pytest.raises(ConfigError, match=message):
        read_transcript(file(text))


def test_a_chat_that_a_participant_saved_reads_too():
    text = (
        "14:00:03 From Ana to Everyone:\n\tHello\n14:00:09 From Ben to Ana(Direct "
        "Message):\n\tpsst\n14:00:10\t From  Cy : Hi\n"
    )
    assert [(m.time_s, m.author) for m in read_chat(file(text), 14 * 3600)] == [
        (3, "Ana"),
        (10, "Cy"),
    ]
    with pytest.raises(ConfigError, match="no messages"):
        read_chat(file(ZOOM), 0)


def test_words_are_quoted_and_names_are_not(run):
    assert said(run()) == (
        "Costs fell by half & more. Thanks, [name], is 3 < 4? Good point.",
        [2, 1],
    )
    everything = "".join(path.read_text() for path in Path("out").iterdir())
    assert "Ana" not in everything
    assert "3 &lt; 4" in Path("out/report.html").read_text()


def test_the_chats_clock_can_be_shifted(run):
    report = run(chat_offset="0:10")
    assert said(report)[1] == [1, 0]
    assert "--chat-offset" in report.warnings[-1]


def test_an_excluded_persons_words_and_unsigned_ones_are_dropped(run):
    assert said(run(exclude_name="ben", privacy="colour")) == ("Costs fell by half & more.", [1, 1])
    listed = file('[[person]]\nname = "Ben"', "in.toml")
    assert said(run(opt_in=listed, privacy="colour")) == ("Thanks, [name], is 3 < 4?", [1, 0])


def test_an_exclusion_without_a_name_allows_no_quote(run):
    report = run(exclude_region="0,0,0.1,1")
    assert said(report) == (None, [None, None])
    assert "not tied to a name" in report.warnings[-1]


def test_strict_quotes_nobody(run):
    assert said(run(privacy_profile="strict")) == (None, [None, None])


def test_clips_hold_the_highlight_with_its_sound(run, engage):
    run(plugins={"rules": {"lead_up_s": 2}})
    engage("clips", "out", "call.mp4")
    clip = open_recording("out/highlight-1.mp4", face="none")
    assert clip.recording.duration_s == pytest.approx(6, abs=0.1)
    ((frame, _),), (sound,) = clip.frames([1]), clip.clips()
    assert toy_world.names_in(frame.pixels) == {"Ana", "Ben"}
    assert sound.part(0, 1.8).samples.std() < 0.01 < sound.part(2.2, 5.8).samples.std()
    run()
    assert not Path("out/highlight-1.mp4").exists()


def test_clips_are_refused_where_anyone_is_left_out_or_for_another_recording(run, engage, tmp_path):
    run()
    assert "refused" in engage("clips", "out", "call.mp4", "--exclude-name", "Ben", status=1).stderr
    assert (
        "not as long as"
        in engage("clips", "out", toy_world.record(tmp_path / "other.mp4"), status=2).stderr
    )
    for settings in {"exclude_region": "0,0,0.1,1"}, {"privacy_profile": "strict"}:
        run(**settings)
        assert "refused" in engage("clips", "out", "call.mp4", status=1).stderr
    assert not list(Path("out").glob("*.mp4"))
