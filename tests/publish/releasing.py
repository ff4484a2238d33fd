"""A study with all that can move a score, and releases of it."""

import csv
import io
import json
import random
import zipfile

from django.core.management import call_command

from goldstd.golds import edits
from goldstd.publish.freezing import start_freezing
from goldstd.publish.releases.details import Details
from goldstd.publish.releases.jobs import start_release, zip_to_serve
from goldstd.web.access import create_study
from tests.factories import add_item, add_run, answer, do_jobs, open_context

WORDS = [
    "dog",
    "ball",
    "grass",
    "puppy",
    "hot dog",
    "bench",
    "owner",
    "car",
    "automobile",
    "sky",
    "tree",
    "secretname",
]
MARKUP = '<script>alert("x")</script> & <b>{bold}</b>'
DETAILS = ["--author=Lovelace, Ada", f"--author=The {MARKUP} Team", "--licence=cc by 4.0"]
DETAILS += [f"--purpose=To test: {MARKUP}", "--address=doi:10.5281/zenodo.123"]
NEEDS_ANSWERS = {"reference": None, "growth": None}


def furnish(study, count=8):
    """Two splits, four golds, two pooled systems, a merge, a strike and an unfinished item."""
    draw = random.Random(0)
    items = [
        add_item(
            study,
            f"photo{n}",
            split="dev" if n % 4 == 3 else "test",
            caption=f"A {draw.choice(WORDS[:8])} on the grass." * (n != 1),
            alt=f"A {draw.choice(WORDS[:8])} under a tree.",
            licence="CC BY 4.0" * (n != 0),
            source_url=f"https://example.org/{n}",
            extra={"book": "ab"[n % 2], "note": f"private remark {n}"},
        )
        for n in range(count)
    ]
    ranked = {name: {item: draw.sample(WORDS, 5) for item in items} for name in ("tfidf", "other")}
    del ranked["other"][items[2]]
    runs = [add_run(study, "tfidf", ranked["tfidf"], built_in="tfidf")]
    runs.append(add_run(study, "other", ranked["other"]))
    add_run(study, "tfidf", dict.fromkeys(items, WORDS[:4]), built_in="tfidf", caption="withheld")
    add_run(study, "abandoned", {items[0]: ["sky"]}, hidden=True)
    study.rounds.create(number=1, depth=20).runs.set(runs)
    pools = {i: sorted({w for run in ranked.values() for w in run.get(i, ())}) for i in items}
    open_context(study, pools)
    for item in items:
        people = 5 if item != items[4] else 2
        answer(item, "intuition", *[draw.sample(WORDS, 3) for _ in range(people)])
        answer(item, "context", *[draw.sample(pools[item][:5], 2) for _ in range(5)])
    edits.merge(study, ["puppy"], "dog")
    edits.strike(study, ["secretname"])
    return items


def furnish_with_markup():
    """Wherever a user's text goes."""
    study = create_study(f"Pets {MARKUP}", name="pets")
    first, *_ = furnish(study)
    texts = dict.fromkeys(("title", "text", "credit", "licence"), MARKUP)
    study.items.filter(pk=first.pk).update(**texts, source_url="javascript:alert(1)")
    add_run(study, MARKUP, {first: ["<i>dog</i>", "ball"]})


def done(job):
    do_jobs()
    job.refresh_from_db()
    assert job.state == "done", job.error
    return job


def frozen(study, name="v1", **scoring):
    done(start_freezing(study, name, **scoring))
    return study.versions.get(name=name)


def zipped(version, **details):
    with zip_to_serve(done(start_release(version, Details(**details)))).open() as file:
        return file.read()


def released(version, folder, **details):
    zipfile.ZipFile(io.BytesIO(zipped(version, **details))).extractall(folder)
    return folder


def all_text(folder):
    return "\n".join(p.read_text() for p in folder.rglob("*") if p.is_file() and p.suffix != ".jpg")


def my_words(keys):
    """As a system might write them, and not in normal form."""
    draw = random.Random(1)
    return {key: [w.title() + "s" * (w == "dog") for w in draw.sample(WORDS, 6)] for key in keys}


def write_run(path, words):
    with path.open("w", newline="") as file:
        rows = [(key, n, word) for key in words for n, word in enumerate(words[key], 1)]
        csv.writer(file).writerows([("item", "rank", "keyword"), *rows])
    return path


def printed(*arguments):
    out = io.StringIO()
    call_command("score", *arguments, stdout=out, stderr=io.StringIO())
    return out.getvalue()


def scored(*arguments):
    return json.loads(printed(*arguments, "--format=json"))
