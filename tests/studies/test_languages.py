"""Choosing a study's language, and what follows from it for imports, golds and edits."""

import csv
import json
from io import BytesIO

import pytest

from goldstd.collect.ballots import open_intuition
from goldstd.collect.imports.answers import import_answers
from goldstd.collect.imports.undoing import start_undoing
from goldstd.core.errors import Conflict, Refusal
from goldstd.golds import edits
from goldstd.golds.derive import item_golds, store_text_golds
from goldstd.models import Answer, Study, TextGold
from goldstd.recruit.texts import current_consent, revise_consent
from goldstd.studies.changes import change_settings, new_study
from goldstd.studies.steps import steps_of
from tests.collect.helpers import Person
from tests.factories import add_item, add_run, answer, jpeg
from tests.outside import shared
from tests.studies.test_studies import SETTINGS

HEADINGS = "item,participant,task,keyword\n"


def imported(study, text, **options):
    return import_answers(study, BytesIO(text.encode()), "a.csv", lambda *_: None, **options)


def test_the_page_and_the_api_take_a_tag_however_it_is_spelt(researcher, api):
    researcher.post("/", {"title": "Museu", "language": " PT_br"})
    made = api.post("/api/v1/studies/", {"title": "Museo", "language": "ES"}, format="json")
    assert made.json()["language"] == "es"
    assert dict(Study.objects.values_list("name", "language_tag")) == {
        "museu": "pt-BR",
        "museo": "es",
    }


def test_an_unknown_tag_is_refused_with_near_ones_and_makes_no_study(
    researcher, api, command, tmp_path
):
    (photo := tmp_path / "a.jpg").write_bytes(jpeg(1))
    given = {"title": "Museo", "language": "spanish"}
    for said in (
        researcher.post("/", given).text,
        api.post("/api/v1/studies/", given, format="json").text,
        command("import_items", "museo", photo, "--language", "spanish", check=False).stderr,
    ):
        assert "es for Spanish" in said
    assert not Study.objects.exists()


def test_the_command_changes_the_language_while_it_may_and_never_resets_it(command, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(1))
    row = {"id": "a", "image": "a.jpg", "text": "El perro corre por la playa con los niños."}
    (manifest := tmp_path / "items.jsonl").write_text(json.dumps(row))

    def after(*flags):
        done = command("import_items", "museo", manifest, *flags, check=False)
        study = Study.objects.get()
        return done.returncode, study.language_tag, study.items.get().doubts

    assert after("--language", "es") == after() == (0, "es", [])
    assert after("--language", "en") == (0, "en", ["not_english"])
    assert after("--language", "es") == (0, "es", [])
    answer(Study.objects.get().items.get(), "intuition", ["perro"])
    assert after("--language", "ES") == (0, "es", [])
    assert after("--language", "fr") == (1, "es", [])


def test_the_settings_page_changes_the_language_only_when_asked(study, researcher):
    def after(**typed):
        page = "/studies/pets/settings/"
        researcher.post(page, SETTINGS | {"cutoffs": "10"} | typed)
        return Study.objects.get().language_tag

    assert after(language_tag="spanish") == "en"
    assert after(language_tag="ES") == after() == after(language_tag="") == "es"


def _at_work(study, item):
    open_intuition(study)
    Person(study, "ana").take()


@pytest.mark.parametrize(
    ("hold", "reason"),
    [
        (lambda study, item: answer(item, "intuition", ["dog"]), "has answers"),
        (_at_work, "at work"),
        (lambda study, item: add_run(study, "mine", {item: ["dog"]}), "has runs"),
        (lambda study, item: edits.strike(study, ["dog"]), "edited"),
        (lambda study, item: study.jobs.create(kind="exchange.answers"), "under way"),
    ],
)
def test_whatever_holds_keywords_fixes_the_language(study, hold, reason):
    hold(study, add_item(study, "a"))
    with pytest.raises(Conflict, match=reason):
        change_settings(study, {"language_tag": "es"})


def test_an_import_into_the_wrong_language_can_be_undone_and_the_language_changed(study, work):
    add_item(study, "a")
    imported(study, HEADINGS + "a,ana,intuition,año\n")
    work(start_undoing(study.answer_imports.get()))
    change_settings(study, {"language_tag": "es"})
    imported(study, HEADINGS + "a,ana,intuition,año\n")
    assert next(item_golds(study, "intuition", provisional=True)).keywords == {"año": 1}


def test_a_change_of_language_leaves_nothing_of_the_old_one(study, user):
    Study.objects.update(normaliser=1)
    add_item(study, "a", caption="A dog.")
    store_text_golds(study)
    english = current_consent(study).text
    change_settings(study, {"language_tag": "es"})
    assert (study.normaliser, TextGold.objects.count()) == (2, 0)
    spanish = current_consent(new_study("Museo", user, language_tag="es")).text
    assert current_consent(study).text == spanish != english
    revise_consent(study, "Mi propio texto.")
    change_settings(study, {"language_tag": "fr"})
    assert current_consent(study).text == "Mi propio texto."


def test_the_researcher_is_told_that_pages_will_be_english(researcher, api, command, tmp_path):
    told = "no translation into Finnish"
    assert told in researcher.post("/", {"title": "Museo", "language": "fi"}, follow=True).text
    assert api.get("/api/v1/studies/museo/").json()["translated"] is False
    (photo := tmp_path / "a.jpg").write_bytes(jpeg(1))
    assert told in command("import_items", "other", photo, "--language", "fi").stderr


def test_what_knows_only_english_is_not_offered_and_refuses(user, researcher, api, work):
    study = new_study("Museo", user, language_tag="es")
    add_item(study, "a", text="Un perro.", caption="Un perro en la playa.")
    assert "word_classes" not in researcher.get("/studies/museo/settings/").text
    assert "Captions" not in " ".join(step.state for step in steps_of(study))
    with pytest.raises(Conflict, match="English"):
        change_settings(study, {"word_classes": "content"})
    with pytest.raises(Refusal, match="English"):
        new_study("Other", user, language_tag="es", word_classes="content")
    with pytest.raises(Refusal, match="English ones only"):
        imported(study, "image,caption\na,Un perro corre por la playa.\n")
    assert next(item_golds(study, "caption")).left_out == "english_only"
    api.get("/api/v1/studies/museo/golds/")
    work()
    golds = api.get("/api/v1/studies/museo/golds/").json()["results"]
    assert [each["gold"] for each in golds] == ["intuition", "context"]
    assert not TextGold.objects.exists()


def test_outside_english_no_merge_of_two_things_is_suggested(user, api, work):
    study = new_study("Museo", user, language_tag="es")
    words = ["nino", "nina", "niño", "mono", "moño", "gato", "gata", "medio día", "mediodía"]
    words += ["auto", "car", "ping-pong"]
    answer(add_item(study, "a"), "intuition", words, ["ping pong"])
    answer(add_item(study, "b"), "intuition", ["ping-pong"])
    api.get("/api/v1/studies/museo/golds/suggestions/")
    work()
    found = api.get("/api/v1/studies/museo/golds/suggestions/").json()["results"]
    assert [(each["word"], each["into"]) for each in found] == [("ping pong", "ping-pong")]


@pytest.mark.parametrize(
    ("tag", "word", "script"),
    [("en", "狗", "Chinese"), ("en", "собака", "Cyrillic"), ("ar", "dog", "Latin")],
)
def test_answers_in_another_script_get_a_question_first(user, tag, word, script):
    study = new_study("Museo", user, language_tag=tag)
    add_item(study, "a")
    with pytest.raises(Refusal, match=f"{script}.*settings.*say so"):
        imported(study, f"{HEADINGS}a,ana,intuition,{word}\n")
    assert (study.participants.count(), study.answer_imports.count()) == (0, 0)
    assert imported(study, f"{HEADINGS}a,ana,intuition,{word}\n", other_script=True)["added"] == 1


def test_a_stray_answer_in_another_script_is_no_question(study):
    add_item(study, "a")
    rows = "a,1,intuition,dog\na,2,intuition,狗\na,3,intuition,pup\n"
    assert imported(study, HEADINGS + rows)["added"] == 3


def test_real_chinese_names_are_asked_about_and_then_come_in_whole(study, command, tmp_path):
    with (shared("data/languages/manynames-zh.csv")).open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))[:40]
    for key in dict.fromkeys(row["vg_object_id"] for row in rows):
        add_item(study, key)
    lines = [f"{row['vg_object_id']},{n},intuition,{row['name']}\n" for n, row in enumerate(rows)]
    (path := tmp_path / "names.csv").write_text(HEADINGS + "".join(lines), encoding="utf-8")
    said = command("import_answers", "pets", path, check=False).stderr
    assert all(part in said for part in ("Chinese characters", "--language", "--other-script"))
    assert not Answer.objects.exists()
    change_settings(study, {"language_tag": "zh"})
    command("import_answers", "pets", path)
    assert next(item_golds(study, "intuition", provisional=True)).keywords == {"狗": 1}


def test_merging_a_keyword_into_its_own_spelling_chooses_that_spelling(study, researcher):
    answer(add_item(study, "a"), "intuition", ["nino"], ["niño", "kid"])
    sent = {"word": ["nino", "kid"], "into": "niño", "merge": ""}
    page = researcher.post("/studies/pets/golds/keywords/", sent, follow=True).text
    assert "“nino” shown as “niño”" in page
    assert (edits.spellings(study)("nino"), edits.edits_of(study)) == ("niño", {"kid": "nino"})


def test_the_latest_spelling_holds_can_be_undone_and_moves_no_gold(study, api, researcher, work):
    answer(add_item(study, "a"), "intuition", *[["paris", "cafe"]] * 5)
    before, golds = list(item_golds(study, "intuition")), "/api/v1/studies/pets/golds/"
    researcher.post("/studies/pets/golds/keywords/", {"spelling": "PARIS", "spell": ""})
    [made] = api.post(f"{golds}spell/", {"spelling": "Paris"}, format="json").json()
    for spelling, status in [("Paris", 409), ("Paris; cafe", 400), ("!", 400)]:
        assert api.post(f"{golds}spell/", {"spelling": spelling}).status_code == status
    assert list(item_golds(study, "intuition")) == before
    api.get(f"{golds}keywords/")
    work()
    listed = api.get(f"{golds}keywords/").json()["results"]
    assert [each["spelling"] for each in listed] == ["cafe", "Paris"]
    api.post(f"{golds}edits/{made['id']}/undo/")
    assert edits.spellings(study)("paris") == "PARIS"
    edits.strike(study, ["paris"])
    with pytest.raises(Conflict, match="struck out"):
        edits.spell(study, "Paris")
