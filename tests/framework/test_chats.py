"""Reading chats as Zoom and Meet save them."""

from pathlib import Path

import pytest

from engage_fw import ConfigError
from engage_fw.config.structuring import seconds_of
from engage_fw.media.chat import read_chat

ANA, BEN = "Ana de la Cruz (she/her)", "Ben Carter"


def read(text, offset="0"):
    Path("chat.txt").write_bytes(text.encode())
    return read_chat(Path("chat.txt"), seconds_of(offset))


def written(text, offset="0"):
    return [(message.time_s, message.author) for message in read(text, offset).messages]


@pytest.mark.parametrize("before_text", [":\n\t", " : "])
@pytest.mark.parametrize(
    ("header", "everyone", "marker"),
    [
        ("From {} to {}", "Everyone", " (direct message)"),
        ("From  {}  To  {}", "Hosts and panelists", "(Privately)"),
        ("{} to {}", "Everyone", "(Direct Message)"),
        ("Von {} an {}", "Alle", "(Direktnachricht)"),
        ("De  {}  a  {}", "Todos", "(Mensaje directo)"),
        ("De\u00a0{}\u00a0à\u00a0{}", "Tout le monde", " (message direct)"),
        ("От {} кому {}", "всем", "(Личное сообщение)"),
        ("開始 {} 終了 {}", "皆様", "\uff08ダイレクトメッセージ\uff09"),
        ("{} 对 {}", "所有人", "(私聊)"),
        # Languages that the reader has no words for:
        ("Lähettäjä {} vastaanottaja {}", "Kaikki", "(Yksityisviesti)"),
        ("Fra  {}  til  {}", "Alle deltagere", " (direkte besked)"),
    ],
)
def test_a_saved_chat_in_any_language(header, everyone, marker, before_text):
    lines = [(ANA, everyone), (BEN, f"Cy Dunn{marker}"), (BEN, everyone)]
    text = "".join(
        f"14:00:0{n} {header.format(*people)}{before_text}Note: hi\n\t10:00:00 Break: tea\n"
        for n, people in enumerate(lines)
    )
    assert written(text, "14:00:00") == [(0, ANA), (2, BEN)]
    assert read(text).names == {ANA, BEN, "Cy Dunn"}


def test_an_old_saved_chat_names_no_recipient_of_public_messages():
    text = f"00:00:01\t From  {ANA} : Hi\n00:00:02\t From  Cy  to  Ben(Privately) : psst\n"
    assert written(text) == [(1, ANA)]


def test_a_cloud_chats_names_are_taken_whole():
    text = "00:00:01\tVan Minh to Go:\tHi\n10:00:00 Break: tea\n00:00:02\tVan Minh to Go:\tBye"
    assert written(text) == [(1, "Van Minh to Go"), (2, "Van Minh to Go")]


def test_meets_chat():
    text = "00:00:02.100,00:00:05.100\nAna: a --> b\n10:00:00 Break: tea\n\n"
    text += "00:00:09.000,00:00:12.000\nBen: bravo"
    assert written(text) == [(2.1, "Ana"), (9, "Ben")]


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ('Reacted to "Slides are up" with 👍', False),
        ('Reacted to Slides are up with "👍"', False),
        ('Reacted to "Said before I\njoined..." with ❤️', False),
        ('Removed a 👍 reaction from "Slides are up"', False),
        ('Hat auf "Slides are up" mit 👍 reagiert', False),
        ('Se ha reaccionado a "Algo" con 👍', False),
        ('已使用👍回应"Slides are up"', False),
        ('"Slides are u..." öğesine 👍 ile tepki verdi', False),
        ('Replying to "Slides are up"\n\n👍', True),
        ('Replying to "Slides are up"\n\nThe "new" ones 👍', True),
        ('I love "Hamlet" 👍', True),
        ("👍", True),
    ],
)
def test_reactions_are_not_messages(text, counts):
    chat = f"00:00:01\tAna:\tSlides are up\n00:00:02\tBen:\t{text}\n"
    assert len(written(chat)) == 1 + counts


@pytest.mark.parametrize(
    ("clocks", "offset", "times"),
    [
        (["23:59:50", "00:00:10", "23:59:55"], "23:59:40", [10, 30, 15]),
        (["00:00:10"], "23:59:40", [30]),
        (["23:59:50", "00:01:10"], "0:01:00", [-70, 10]),
        (["2025-12-31 23:59:50", "2026-01-01 00:00:10"], "23:59:40", [10, 30]),
        (["31.12.2025 23:59:50", "01.01.2026 00:00:10"], "23:59:40", [10, 30]),
        (["11:59:50 PM", "12:00:10 AM"], "23:59:40", [10, 30]),
        (
            ["2025-03-01 14:00:05", "2025-03-08 14:00:10", "2025-03-08 14:00:20"],
            "14:00:00",
            [5 - 7 * 86400, 10, 20],
        ),
        (["13:00:00"], "0", [13 * 3600]),
    ],
)
def test_midnight_and_dates(clocks, offset, times):
    text = "".join(f"{clock} From Ana to Everyone:\n\thi\n" for clock in clocks)
    assert [time for time, _ in written(text, offset)] == times


def test_an_empty_chat_is_fine_and_another_file_is_not():
    assert written("\n") == written("14:00:00 From Ana to Ben(Direct Message):\n\thi") == []
    with pytest.raises(ConfigError, match="no messages"):
        read("WEBVTT\n\n00:00:05.320 --> 00:00:08.000\nAna: Hello")
