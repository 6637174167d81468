from pathlib import Path

import pytest

from engage_fw import ConfigError, read_table


def number(text, beside="1"):
    Path("a.csv").write_text(f"value;other\n{text};{beside}\n", "utf-8")
    (line,) = read_table(Path("a.csv"), ["value"])
    return line.number("value")


@pytest.mark.parametrize(
    "text", ["-1234.5", "-1234,5", "-1,234.5", "-1.234,5", "\u22121\u00a0234,5", "-1.2345E+3"]
)
def test_numbers_as_spreadsheets_write_them(text):
    assert number(text) == -1234.5


def test_an_ambiguous_comma_is_refused_unless_its_row_tells():
    with pytest.raises(ConfigError, match=r"line 2.*thousands or decimals"):
        number("1,234")
    assert number("1,234", beside="0,5") == 1.234
