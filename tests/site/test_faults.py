"""Real processes are killed, starved and locked out, and no acknowledged answer suffers."""

import re
import resource
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager

import psutil
import pytest
import requests
from django.db import connection

from benchmarks import synthetic
from benchmarks.crowd import ThroughPages, acknowledged
from tests.installation import Installation, eventually, free_port
from tests.outside import missing
from tests.site import helpers
from tests.site.helpers import SEVEN, answering, crowd, import_study, query


@pytest.mark.slow
def test_killing_the_web_server_loses_and_doubles_no_acknowledged_answer(live):
    site = live
    import_study(site, "s", 80)
    people = crowd(site.open_task("s", "intuition"), 10, patient=True, pause=0.03)
    server = site.serve("--no-worker")
    with answering(people):
        for _ in range(3):
            helpers.wait_for_more(people, 20)
            site.kill(server)
            server = site.serve("--no-worker")
    assert sum(person.setbacks for person in people) >= 3
    helpers.assert_nothing_lost_or_doubled(site, "s", people)
    assert helpers.statuses(site, "s") == [["counted"] * 5] * 80


class EmbeddedBroker:
    url = ""

    @contextmanager
    def stopped(self, site):
        with closing(sqlite3.connect(site.home / "broker.sqlite3", timeout=30)) as broker:
            broker.execute("DELETE FROM kombu_message")  # Holds the lock until the commit.
            yield
            broker.commit()

    def close(self):
        pass


class RedisBroker:
    def __init__(self):
        if not shutil.which("redis-server"):
            missing("needs redis-server on the PATH")
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.start()

    def start(self):
        options = ["--port", str(self.port), "--bind", "127.0.0.1", "--save", ""]
        self.process = subprocess.Popen(["redis-server", *options], stdout=subprocess.DEVNULL)

    @contextmanager
    def stopped(self, site):
        self.close()
        yield
        self.start()

    def close(self):
        self.process.kill()
        self.process.wait()


@pytest.mark.slow
@pytest.mark.parametrize("broker_kind", [EmbeddedBroker, RedisBroker])
def test_a_run_survives_its_worker_and_its_broker(tmp_path, broker_kind):
    with (
        closing(broker_kind()) as broker,
        Installation(
            tmp_path, CELERY_BROKER_URL=broker.url, GOLDSTD_WORKER_TIMEOUT="8"
        ).migrated() as site,
    ):
        worker = site.start("worker")
        site.serve("--no-worker")
        researcher, systems = site.researcher(), f"{site.url}/studies/s/systems/"
        for name in ("s", "undisturbed"):
            import_study(site, name, 100)
        people = crowd(site.open_task("s", "intuition"), 4, pause=1)
        with answering(people, to_the_end=False):
            researcher.post(systems, {"system": [flag.partition("=")[2] for flag in SEVEN]})
            eventually(
                lambda: re.search(r"Annotating the items \([1-9]", researcher.get(systems).text)
            )
            site.kill(worker)
            with broker.stopped(site):
                helpers.wait_for_more(people, 4)
                # A job can even be asked for meanwhile.
                assert researcher.post(systems, {"system": "tf"}).status_code == 200
                eventually(lambda: "No worker is alive" in researcher.get(systems).text)
            assert query(site, "Run.objects.filter(state='running').count()") == 14
        site.start("worker")
        eventually(lambda: "data-reload" not in researcher.get(systems).text, seconds=300)

        site.run("run_systems", "undisturbed", *SEVEN, "--system=tf")
        assert len(helpers.keywords(site, "s")) == 100 * 16
        assert helpers.keywords(site, "s") == helpers.keywords(site, "undisturbed")
        helpers.assert_nothing_lost_or_doubled(site, "s", people)


def test_one_item_that_makes_a_system_raise_fails_alone_and_can_be_retried(tmp_path):
    poison = tmp_path / "poison"
    faulty = {"DJANGO_SETTINGS_MODULE": "tests.site.faulty_settings", "POISON": str(poison)}
    with Installation(tmp_path, **faulty).migrated() as site:
        site.serve("--workers=1")
        researcher, run = site.researcher(), f"{site.url}/studies/s/systems/runs/tfidf-1/"
        import_study(site, "s", 5)
        poison.write_text(site.python("print(Item.objects.get(key='img3').text)"))
        assert "tfidf-1 failed on 1 item" in site.run("run_systems", "s", "--system=tfidf").stderr
        assert "MemoryError: poisoned" in researcher.get(run).text

        poison.write_text("")
        run_id = query(site, "Run.objects.get(label='tfidf-1').pk")
        researcher.post(f"{site.url}/studies/s/systems/retry/{run_id}/")
        eventually(lambda: "Covers</dt><dd>5 items" in researcher.get(run).text)


def locked_database(site, server):
    return site.locked()


@contextmanager
def full_disk(site, server):
    """The kernel refuses the server's every write to a file, as it does on a full disk."""
    if connection.vendor != "sqlite" or not hasattr(resource, "prlimit"):
        pytest.skip("needs SQLite, whose files the web server itself writes, and Linux")
    processes = psutil.Process(server.pid).children()
    for process in processes:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (1, resource.RLIM_INFINITY))
    yield
    for process in processes:
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


@pytest.mark.parametrize("fault", [locked_database, full_disk])
def test_a_database_that_cannot_be_written_says_try_again_and_keeps_the_words(live, fault):
    site, words = live, ["kite", "sand dune", "wave", "towel", "gull"]
    import_study(site, "s", 1)
    person = ThroughPages(site.open_task("s", "intuition"), "p")
    server = site.serve("--no-worker")
    person.join()
    assignment, _, address = person.next_turn()
    with fault(site, server):
        refused = requests.post(site.url + address, {"keyword": words}, timeout=60)
    assert refused.status_code == 503
    assert "try again" in refused.text.lower()
    assert all(f'value="{word}"' in refused.text for word in words)
    assert helpers.stored(site, "s") == {}
    person.answer(address, "keyword", words)
    assert helpers.stored(site, "s") == {assignment: words}


def test_answers_go_on_during_a_large_import_run_and_export(live):
    site = live
    site.serve("--workers=1")
    import_study(site, "s", 100)
    people = crowd(site.open_task("s", "intuition"), 5, pause=0.5)
    with answering(people, to_the_end=False):
        import_study(site, "large", 400)
        site.run("import_answers", "large", synthetic.write_answers(site.folder / "a.csv", 400))
        site.run("run_systems", "large", "--system=tfidf")
        site.run("export", "large", "--format=bundle", f"--out={site.folder / 'large.zip'}")
    assert len(helpers.stored(site, "large")) == 4000
    helpers.assert_nothing_lost_or_doubled(site, "s", people)


def test_a_backup_made_during_collection_restores_to_a_study_that_goes_on(live, tmp_path):
    site, backup = live, tmp_path / "backup.zip"
    import_study(site, "s", 100)
    link = site.open_task("s", "intuition")
    site.serve("--no-worker")
    people = crowd(link, 6, pause=0.5)
    with answering(people, to_the_end=False):
        before = {
            pk: words for person in people for pk, words in person.acknowledged.copy().items()
        }
        site.run("backup", backup)
    assert "overwritten" in site.run("backup", backup, check=False).stderr
    assert "has studies" in site.run("restore", backup, check=False).stderr

    with Installation(tmp_path / "restored").migrated() as restored:
        (tmp_path / "cut.zip").write_bytes(backup.read_bytes()[:-500])
        assert "damaged" in restored.run("restore", tmp_path / "cut.zip", check=False).stderr
        restored.run("restore", backup)
        kept = helpers.stored(restored, "s")
        assert before.items() <= kept.items() <= acknowledged(people).items()
        images = "all(i.read_image() for i in Item.objects.all())"
        answered = "sum(b.answered for b in Ballot.objects.all())"
        assert query(restored, f"[{images}, {answered}]") == [True, len(kept)]

        restored.serve("--no-worker")
        with answering(crowd(link.replace(site.url, restored.url), 6)):
            pass
        assert helpers.statuses(restored, "s") == [["counted"] * 5] * 100
