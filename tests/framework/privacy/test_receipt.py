"""The proof for a data protection officer."""

import hashlib
import json
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
import toy_world
from PIL import Image, ImageColor
from toy_world import consent

from engage_fw import ConfigError, hookimpl
from engage_fw.privacy import rules
from engage_fw.tools.contact_sheet import MARKS


def sha256(path):
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


def test_a_receipt_has_hashes_and_outcomes_but_no_name(run, install):
    class Weighted(toy_world.ColourMatcher):
        def weight_files(self):
            return [Path("weights.bin")]

    install("privacy", "weighted", Weighted)
    Path("weights.bin").write_bytes(b"weights")
    listed = consent('[[person]]\nname = "Ben"\n[[person]]\nname = "Zelda"', "Zelda.toml")
    rules.SYSTEM_POLICY.write_text(f'opt_out = "{listed}"')
    run(receipt="receipt.json", exclude_region="0.9,0,0.1,1", privacy="weighted")
    receipt = json.loads(text := Path("receipt.json").read_text())
    assert abs(datetime.now(UTC) - datetime.fromisoformat(receipt["time"])).total_seconds() < 600
    assert receipt["recording_sha256"] == sha256("call.mp4")
    assert receipt["consent_files_sha256"] == [sha256(listed)]
    assert receipt["policy"]["pinned_by_sha256"] == [sha256(rules.SYSTEM_POLICY)]
    assert [(person["place"], person["outcome"]) for person in receipt["people"]] == [
        ("person 1 of consent file 1", "matched"),
        ("person 2 of consent file 1", "never matched"),
        ("--exclude-region number 1", "by region"),
    ]
    weights = {plugin["name"]: plugin["weights_sha256"] for plugin in receipt["plugins"]}
    assert weights["weighted"] == [sha256("weights.bin")]
    assert not any(word in text for word in ("Ben", "Zelda", "call.mp4", str(Path.cwd())))


def test_a_receipt_replaces_only_an_earlier_one(run):
    run(receipt="out/receipt.json")
    run(receipt="out/receipt.json")
    for path in consent("version = 1"), "call.mp4", "out/report.json":
        with pytest.raises(ConfigError, match="would be"):
            run(receipt=path, opt_out="consent.toml")


def test_the_contact_sheet_tells_excluded_from_uncleared_and_says_why(engage, toys, install):
    class Explaining(toy_world.ColourMatcher):
        @hookimpl
        def explain_doubts(self):
            return dict.fromkeys(range(9), "They looked away.")

    install("privacy", "explaining", Explaining)
    video = toy_world.record(Path("a.mp4"), people=["Ana", "Ben", "Cy"], away=["Cy"])
    flags = "--face", "squares", "--privacy", "explaining", "--exclude-name", "Ben"
    result = engage("privacy", "check", video, "-o", "sheet.png", "--frames", 1, *flags)
    assert "4: They looked away." in result.stdout
    sheet = np.asarray(Image.open("sheet.png"))
    left_edges = [
        np.flatnonzero((sheet == ImageColor.getrgb(MARKS[verdict][1])).all(2).any(0))[0]
        for verdict in (True, False, None)
    ]
    assert left_edges == pytest.approx([20, 120, 220], abs=2)
