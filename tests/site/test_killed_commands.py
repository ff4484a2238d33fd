"""Rule 14: a long command that is killed half way and repeated ends as one clean run does."""

import os
import re
import shutil
import signal
import sqlite3
import zipfile
from collections import Counter
from contextlib import closing

import pytest

from benchmarks import synthetic
from tests.installation import Installation

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif("DATABASE_URL" in os.environ, reason="it copies SQLite homes"),
]

ITEMS = 180
# In a study's order. Each begins with what the clean runs of those before it left.
COMMANDS = {
    "import_items": "s {given}/items.jsonl --split 110:70 --people-per-item 5",
    "split_items": "s 20:160 --seed 1",
    "import_run": "s mine {given}/run.csv",
    "open_task": "s context",
    "run_systems": "s --system tfidf --system doctitle",
    "top_up": "s",
    "import_answers": "s {given}/answers.csv",
    "freeze": "s v1",
    "export": "s --format imagefolder --out {out}/export",
    "import_bundle": "{given}/bundle.zip --name copy",
    "backup": "{out}/backup.zip",
    "restore": "{given}/backup.zip",
}
ITEM = "JOIN goldstd_item i ON i.id = item_id"
STORED = [
    "SELECT name FROM goldstd_study",
    "SELECT key, split, image_sha256 FROM goldstd_item",
    "SELECT label, state, covered FROM goldstd_run",
    f"SELECT label, key, words FROM goldstd_output JOIN goldstd_run r ON r.id = run_id {ITEM}",
    "SELECT number FROM goldstd_round",
    f"SELECT key, task, round, offered, answered, words FROM goldstd_ballot {ITEM}",
    "SELECT key, task, round, platform_id, status, keywords FROM goldstd_answer"
    " JOIN goldstd_participant p ON p.id = participant_id"
    f" JOIN goldstd_ballot b ON b.id = ballot_id {ITEM}",
    "SELECT name FROM goldstd_version",
    "SELECT title FROM goldstd_job WHERE unsettled",
]


def site_in(folder, home=None):
    site = Installation(
        folder,
        DJANGO_SETTINGS_MODULE="tests.site.dying_settings",
        WRITES=str(folder / "writes"),
        GOLDSTD_WORKER_TIMEOUT="3",
    )
    (folder / "out").mkdir()
    if home:
        shutil.copytree(home, site.home)
    return site


def arguments(command, site, given):
    return [command, *COMMANDS[command].format(given=given, out=site.folder / "out").split()]


def outcome(site):
    """All that is stored, and every file, with what is drawn by lot taken out of the names."""
    with closing(sqlite3.connect(site.home / "db.sqlite3")) as database:
        rows = [Counter(database.execute(query)) for query in STORED]
    out = site.folder / "out"
    files = [
        re.sub(r"[0-9a-f]{32,}|(?<=/)\d+$", "", path.relative_to(site.folder).as_posix())
        for folder in (site.home / "files", site.home / "scratch", out)
        for path in folder.rglob("*")
        if path.is_file()
    ]
    exported = {path.name: path.read_bytes() for path in out.glob("export/*.sha256")}
    backed_up = [len(zipfile.ZipFile(path).namelist()) for path in out.glob("*.zip")]
    return rows, Counter(files), exported, backed_up


@pytest.fixture(scope="module")
def clean_runs(tmp_path_factory):
    """The given files and, for each command, the home before it, its writes and its outcome."""
    given = tmp_path_factory.mktemp("given")
    synthetic.write_items(given, ITEMS)
    synthetic.write_run(given / "run.csv", ITEMS, 0)
    synthetic.write_answers(given / "answers.csv", ITEMS)
    with site_in(tmp_path_factory.mktemp("empty")) as empty:
        empty.run("jobs", "s", check=False)
    runs, home = {}, empty.home
    for command in COMMANDS:
        before = empty.home if command == "restore" else home
        with site_in(tmp_path_factory.mktemp(command), before) as site:
            site.run(*arguments(command, site, given))
            runs[command] = before, (site.folder / "writes").stat().st_size, outcome(site)
            if command == "export":
                site.run("export", "s", "--format=bundle", "--out", given / "bundle.zip")
            if command == "backup":
                shutil.copy(site.folder / "out" / "backup.zip", given)
        home = site.home
    return given, runs


def killed_half_way(command, clean_runs, folder):
    given, runs = clean_runs
    before, writes, _ = runs[command]
    site = site_in(folder, before)
    site.env["DIE_AT"] = str(writes // 2 + 1)
    process = site.start(*arguments(command, site, given))
    assert process.wait(timeout=600) == -signal.SIGKILL, site.log.read_text()
    return site


@pytest.mark.parametrize("command", COMMANDS)
def test_a_killed_command_that_is_repeated_ends_as_a_clean_run(command, clean_runs, tmp_path):
    given, runs = clean_runs
    with killed_half_way(command, clean_runs, tmp_path) as site:
        assert outcome(site) != runs[command][2]
        site.run(*arguments(command, site, given))
        assert outcome(site) == runs[command][2]


def test_the_next_command_finishes_a_killed_import_first_and_says_so(clean_runs, tmp_path):
    with killed_half_way("import_items", clean_runs, tmp_path) as site:
        exported = site.run("export", "s", "--format=inputs", "--out", tmp_path / "inputs")
        assert "is unfinished" in exported.stderr
        lines = (tmp_path / "inputs" / "items.jsonl").read_text().splitlines()
        assert (len(lines), sum('"split": "test"' in line for line in lines)) == (180, 70)


def test_a_stopped_import_is_refused_until_it_is_finished_or_kept(clean_runs, tmp_path):
    with killed_half_way("import_answers", clean_runs, tmp_path) as site:
        job = site.run("jobs", "s").stdout.splitlines()[-1].split()[0]
        site.run("jobs", "s", "--stop", job)
        refused = site.run("freeze", "s", "v1", check=False)
        assert (refused.returncode, f"jobs s --finish {job}" in refused.stderr) == (1, True)
        site.run("jobs", "s", "--finish", job)
        assert outcome(site) == clean_runs[1]["import_answers"][2]
