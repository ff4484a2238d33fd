import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from benchmarks import synthetic
from benchmarks.crowd import ThroughApi, ThroughPages, acknowledged
from tests.installation import eventually

SEVEN = [f"--system={name}" for name in "sem lex sal pic combined doctitle tfidf".split()]  # noqa: SIM905


def import_study(site, name, items):
    site.run("import_items", name, synthetic.write_items(site.folder / name, items))


def crowd(link, count, **manner):
    """Half through the API and half through the pages."""
    return [(ThroughApi, ThroughPages)[n % 2](link, f"p{n}", **manner) for n in range(count)]


@contextmanager
def answering(people, *, to_the_end=True):
    """They work through the block, which begins once some of their answers are in."""
    stop = threading.Event()
    with ThreadPoolExecutor(len(people)) as threads:
        working = [threads.submit(p.take_part, lambda: not stop.is_set()) for p in people]
        try:
            wait_for_more(people, 5)
            yield
        except BaseException:
            stop.set()
            raise
        if not to_the_end:
            stop.set()
        for person in working:
            person.result()


def count(people):
    return sum(len(person.acknowledged) for person in people)


def wait_for_more(people, answers):
    goal = count(people) + answers
    eventually(lambda: count(people) >= goal)


def query(site, expression):
    return json.loads(site.python(f"import json; print(json.dumps({expression}))"))


def stored(site, study):
    rows = f"Answer.objects.filter(ballot__study__name={study!r})"
    return dict(query(site, f"list({rows}.values_list('assignment', 'keywords'))"))


def assert_nothing_lost_or_doubled(site, study, people):
    assert stored(site, study) == acknowledged(people)


def statuses(site, study):
    ballots = f"Ballot.objects.filter(study__name={study!r})"
    return query(site, f"[[a.status for a in b.answers.all()] for b in {ballots}]")


def keywords(site, study):
    rows = f"Output.objects.filter(run__study__name={study!r}).order_by('run__label', 'item__key')"
    return query(site, f"list({rows}.values_list('run__label', 'item__key', 'words', 'error'))")
