"""Three taggers: `specific` is true, `generic` true and vague, `hallucinator` two fifths false."""

import csv
import json
from collections import defaultdict

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from annotator.text import normalise
from annotator.text.extraction import alt_keywords
from goldstd.collect.imported import OutsideAnswer, add_answers
from goldstd.collect.participants import participant_for
from goldstd.runs import pools
from tests.factories import add_item, add_run, do_jobs
from tests.outside import shared

MADE_UP = {
    "specific": ["poodle", "frisbee", "collar", "leash", "fence"],
    "generic": ["animal", "object", "plant", "toy", "sky"],
    "hallucinator": ["dog", "frisbee", "grass", "cat", "car"],
}
# Of the 10 votes, specific conveys 6 (dog, frisbee), generic 1 (sky) and hallucinator 9.
TYPED = [["dog", "frisbee"], ["dog", "frisbee"], ["dog", "grass"], ["dog", "grass"]]
TYPED.append(["grass", "sky"])


def made_up_taggers(study, count=12, **steps):
    """Coverage is 60, 10 and 90%, and 0, 0 and 40% are rejected. It needs no outside data."""
    items = [add_item(study, f"photo{n:02}", title="", text="") for n in range(count)]
    runs = {system: dict.fromkeys(items, words) for system, words in MADE_UP.items()}
    true = {word for words in MADE_UP.values() for word in words} - {"cat", "car"}
    return _built(study, runs, dict.fromkeys(items, TYPED), dict.fromkeys(items, true), **steps)


def coco_taggers(study, **steps):
    """79 photos of COCO's val2017, with their five descriptions as intuition answers."""
    coco = json.loads(shared("data/coco/annotations/captions_val2017.json").read_text())
    items, typed, true = {}, defaultdict(list), defaultdict(set)
    for image in coco["images"]:
        photo = ContentFile(shared(f"data/coco/val2017/{image['file_name']}").read_bytes())
        name = default_storage.save(f"{study.folder}/images/{image['file_name']}", photo)
        fields = dict.fromkeys(("image", "shown_image", "thumbnail"), name)
        fields |= {"width": image["width"], "height": image["height"], "title": "", "text": ""}
        items[str(image["id"])] = add_item(study, str(image["id"]), **fields)
    for each in coco["annotations"]:
        typed[items[str(each["image_id"])]].append(alt_keywords(each["caption"]))
    runs = defaultdict(lambda: defaultdict(list))
    for row in csv.DictReader(shared("data/taggers/runs.csv").read_text().splitlines()):
        runs[row["system"]][items[row["item"]]].append(normalise(row["keyword"]))
    for row in csv.DictReader(shared("data/taggers/ticks.csv").read_text().splitlines()):
        true[items[row["item"]]].add(normalise(row["keyword"]))
    return _built(study, runs, typed, true, **steps)


def _built(study, runs, typed, true, ticks=True, late=()):
    """The `late` systems join after the pools froze. Returns each item's true words."""
    _store(study, "intuition", [(i, n, a, 1) for i in typed for n, a in enumerate(typed[i][:5])])
    for system in sorted(runs.keys() - set(late)):
        add_run(study, system, runs[system])
    if ticks:
        pools.open_context(study)
        do_jobs()
        tick(study, true)
    for system in late:
        add_run(study, system, runs[system])
    study.refresh_from_db()
    return true


def tick(study, true, people=range(5, 10)):
    """These people tick the true words, on each unanswered ballot of these items."""
    ballots = study.ballots.filter(task="context", answered=0, item__in=list(true))
    ticked = [(b, [word for word in b.words if word in true[b.item]]) for b in ballots]
    _store(study, "context", [(b.item, n, words, b.round) for b, words in ticked for n in people])
    study.refresh_from_db()


def _store(study, task, rows):
    people = {n: participant_for(study, f"p{n}") for n in sorted({row[1] for row in rows})}
    answers = [OutsideAnswer(i, people[n], task, list(words), round=r) for i, n, words, r in rows]
    add_answers(study, answers)
