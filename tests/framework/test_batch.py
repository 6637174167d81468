import csv
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import toy_world

from engage_fw import load_report, open_session
from engage_fw.config.settings import load_settings
from engage_fw.privacy import rules
from engage_fw.tools.batch.archive import STATE_FILE, Archive
from engage_fw.tools.batch.job import _package_digest, setup_digest

FLAGS = ["--face", "squares", "--head-pose", "marks", "--audio", "loudness", "--plugin", "fate"]
FLAGS += [
    part for stage in ("landmarks", "emotion", "tone", "measure") for part in (f"--{stage}", "none")
]


@pytest.fixture
def batch(install, engage, tmp_path):
    for stage, name in ("face", "Squares"), ("head_pose", "Marks"), ("audio", "Loudness"):
        install(stage, name.lower(), f"toy_world:{name}")
    install("extra", "fate", "batch_plugins:Fate")
    (tmp_path / "in/week 2").mkdir(parents=True)
    toy_world.record(tmp_path / "in/slow.mp4", claps=[(3, 6)])
    toy_world.record(tmp_path / "in/week 2/slow.mkv", away=["Ben"])
    toy_world.record(tmp_path / "in/=<b>#.mp4", people=["Cy"])
    return lambda *more, output="out", status=0: (
        engage("batch", "in", "-o", output, *FLAGS, *more, status=status).stdout
    )


def index(folder="out"):
    return {
        row["recording"]: row
        for row in csv.DictReader(Path(folder, "index.csv").read_text().splitlines())
    }


def test_it_carries_on_past_a_bad_file_and_a_dead_worker(batch, tmp_path):
    Path("in/bad.mp4").write_text("not a video")
    Path("in/notes.txt").write_text("ignored")
    toy_world.record(tmp_path / "in/crash.mp4")
    assert batch("--workers", 2, status=1).startswith("3 analysed, 0 unchanged, 2 failed")
    rows = index()
    assert {name: row["engagement"] for name, row in rows.items()} == {
        "'=<b>#.mp4": "1.0",
        "bad.mp4": "",
        "crash.mp4": "",
        "slow.mp4": "1.0",
        "week 2/slow.mkv": "0.5",
    }
    assert "died" in rows["crash.mp4"]["notes"]
    page = Path("out/index.html").read_text()
    assert 'href="./%3D%3Cb%3E%23-mp4/report.html">=&lt;b&gt;#.mp4' in page
    assert str(tmp_path) not in page
    assert Path("out", rows["week 2/slow.mkv"]["report"]).is_file()


def test_a_second_run_does_only_what_changed(batch, tmp_path):
    def analysed(*more):
        return int(batch("--opt-out", "consent.toml", *more).split()[0])

    Path("consent.toml").write_text("version = 1")
    assert [analysed(), analysed()] == [3, 0]
    toy_world.record(tmp_path / "in/slow.mp4", 25)
    Path("out/week 2/slow-mkv/report.html").unlink()
    assert analysed() == 2
    Path("consent.toml").write_text("[[person]]\nregion = [0, 0, 0.1, 1]")
    assert analysed() == 3
    assert index()["slow.mp4"]["participants"] == "1.0"
    metadata = next(tmp_path.glob("site/package1-*/METADATA"))
    metadata.write_text(metadata.read_text().replace("Version: 1.0", "Version: 1.1"))
    assert [analysed(), analysed("--interval", 5), analysed("--interval", 5)] == [3, 3, 0]


def test_every_setting_that_shapes_a_report_makes_a_batch_start_over(toys):
    def digest(**settings):
        with open_session(**toys, privacy="colour", **settings) as session:
            return setup_digest(session)

    changes = {"presenter": "Ana"}, {"presenter": "Ben"}, {"slide_titles": True}, {"chat_offset": 5}
    assert len({digest(**change) for change in ({}, *changes)}) == 1 + len(changes)
    assert digest(device="cpu") == digest()


def test_beside_a_report_only_its_clips_are_passed_over(toys):
    for name in "talk.mp4", "highlight-1.mp4", "report.json":
        Path(name).touch()
    archive = Archive([Path()], Path(), load_settings(False, toys))
    assert [job.name for job in archive.jobs] == ["talk.mp4"]


def test_a_failed_redo_withdraws_what_the_new_rules_forbid(batch, install, tmp_path):
    install("privacy", "by-photo", "batch_plugins:ByPhoto")
    toy_world.record(tmp_path / "in/week 2/Talk_by_ZeldaQuist.mp4")
    toy_world.record(tmp_path / "in/week 2/Talk_by_Quist.mp4")
    batch("--per-face")
    assert len(list(Path("out").rglob("faces.csv"))) == 5
    Path("consent.toml").write_text('[[person]]\nname = "Zelda Quist"\nphotos = ["private/zq.jpg"]')
    batch("--per-face", "--privacy", "by-photo", "--opt-out", "consent.toml", status=1)
    files = [path for path in Path("out").rglob("*") if path.is_file()]
    assert {p.name for p in files} == {"report.json", "index.csv", "index.html", STATE_FILE}
    assert "Do not use" in load_report("out/slow-mp4").warnings[0]
    assert "cannot read photo 1" in index()["week 2/Talk_by_[name] 2.mp4"]["notes"]
    everything = "".join(f"{path}{path.read_text()}" for path in files)
    assert not re.search("Zelda|Quist|zq.jpg", everything)


@pytest.fixture
def cluster(tmp_path, batch):
    """A scheduler on loopback, and a way to start workers, each a process of its own."""
    distributed = pytest.importorskip("distributed")
    workers = []
    with distributed.LocalCluster(
        n_workers=0,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as scheduler:

        def start(count, **environment):
            path = os.pathsep.join([str(tmp_path / "site"), str(Path(toy_world.__file__).parent)])
            command = [
                sys.executable,
                "-m",
                "dask",
                "worker",
                scheduler.scheduler_address,
                "--host",
                "127.0.0.1",
                "--nthreads",
                "1",
                "--no-nanny",
                "--no-dashboard",
            ]
            workers.extend(
                subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path} | environment)
                for _ in range(count)
            )
            with distributed.Client(scheduler, set_as_default=False) as client:
                client.wait_for_workers(count, timeout=90)
            return scheduler.scheduler_address

        yield start
        for worker in workers:
            worker.kill()
            worker.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_results(batch, cluster):
    def kill_the_hanging_worker():
        for _ in range(900):
            if Path("hanging-process").exists():
                os.kill(int(Path("hanging-process").read_text()), signal.SIGKILL)
                return
            time.sleep(0.1)

    Path("consent.toml").write_text("[[person]]\nregion = [0, 0, 0.1, 1]")
    rules.SYSTEM_POLICY.write_text('opt_out = "consent.toml"')  # which only the submitter has
    batch(output="local")
    Path("hang").touch()
    threading.Thread(target=kill_the_hanging_worker, daemon=True).start()
    assert batch("--scheduler", cluster(2)).startswith("3 analysed")
    assert Path("hanging-process").exists()
    local, remote = (
        {p.relative_to(f): load_report(p) for p in Path(f).rglob("report.json")}
        for f in ("local", "out")
    )
    assert remote == local
    assert [report.privacy.people_listed for report in remote.values()] == [1, 1, 1]


def test_a_worker_under_other_privacy_rules_refuses(batch, cluster, tmp_path):
    Path("theirs.toml").write_text('privacy_profile = "strict"')
    batch("--scheduler", cluster(1, ENGAGE_POLICY=str(tmp_path / "theirs.toml")), status=1)
    assert all("refused" in row["notes"] for row in index().values())
    assert not list(Path("out").rglob("report.json"))


def test_other_weights_under_the_same_version_redo_everything(batch, install, tmp_path):
    (package := tmp_path / "site/shipping").mkdir()
    (package / "__init__.py").write_text("from batch_plugins import Fate\nclass Ours(Fate): pass")
    install("extra", "shipping", "shipping:Ours")
    for weights, analysed in (b"old", 3), (b"old", 0), (b"new", 3):
        (package / "weights.bin").write_bytes(weights)
        _package_digest.cache_clear()  # as a new process starts
        assert batch("--plugin", "shipping").startswith(f"{analysed} analysed")


def test_a_scheduler_that_dies_fails_the_rest_in_one_line_each(batch):
    pytest.importorskip("distributed")
    loopback = [
        "--host",
        "127.0.0.1",
        "--port",
        "0",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    command = [sys.executable, "-m", "dask", "scheduler", *loopback, "--scheduler-file", "s.json"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as scheduler:
        try:
            while not (Path("s.json").exists() and Path("s.json").stat().st_size):
                assert scheduler.poll() is None
                time.sleep(0.1)
            address = json.loads(Path("s.json").read_text())["address"]
            arguments = "batch", "in", "-o", "out", "--scheduler", address, "--face", "none"
            with subprocess.Popen(
                [sys.executable, "-m", "engage_fw", *arguments],
                stderr=subprocess.PIPE,
                text=True,
                env=os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "1s"},
            ) as client:
                assert "no workers yet" in client.stderr.readline()
                scheduler.kill()
                lines = client.stderr.read().splitlines()
        finally:
            scheduler.kill()
    assert (client.returncode, [line.endswith("was lost") for line in lines]) == (1, [True] * 3)
