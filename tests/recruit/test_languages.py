"""Participants' pages and API in the study's language."""

import re
from pathlib import Path

import pytest
from django.contrib.staticfiles.finders import find
from django.db import OperationalError
from django.utils import translation

from annotator.text import get_language
from goldstd.collect.participants import erase
from goldstd.golds.edits import spell
from goldstd.models import Answer, Link, Participant
from goldstd.recruit import texts
from goldstd.recruit.joining import join
from goldstd.recruit.links import save_link, set_state
from goldstd.recruit.steps import AttentionCheck, attention_check
from goldstd.studies.changes import change_settings
from tests.factories import add_items, open_context
from tests.recruit.scripted import WORDS, Script, Visitor, opened

SPANISH = ["mono", "moño", "año", "niño", "coche"]
RUSSIAN = ["собака", "мяч", "трава", "парк", "скамейка"]


def speaking(study, tag):
    study.language_tag = tag
    study.save()
    return study


def in_spanish(link, participant="p1"):
    return Visitor(link, participant, start=False).press("Acepto").press("Empezar")


@pytest.mark.parametrize(
    ("tag", "code"),
    [
        *(("es-MX", "es"), ("pt-BR", "pt"), ("ar-EG", "ar"), ("zh", "zh-hans")),
        *(("zh-SG", "zh-hans"), ("zh-TW", "en"), ("zh-Hant", "en"), ("ja-Latn", "en")),
        ("nl", "en"),
    ],
)
def test_a_translation_serves_its_language_in_its_script(tag, code):
    assert texts.page_language(tag) == code
    assert texts.is_translated(get_language(tag)) == (code != "en")


def test_the_study_chooses_the_language_and_researchers_keep_english(study, client, researcher):
    link = opened(speaking(study, "es"))
    page = client.get(f"/join/{link.code}/?participant=p1", HTTP_ACCEPT_LANGUAGE="de")
    assert "Antes de participar" in page.text
    # Django has Spanish for this, and would use it.
    form = researcher.post(f"/studies/{study.name}/collect/consent/", {"text": ""})
    assert "This field is required" in form.text


def test_the_preview_is_in_the_language_and_its_bar_in_english(study, user):
    opened(speaking(study, "ar"))
    seen = Visitor(user=user).open(f"/studies/{study.name}/collect/preview/intuition/")
    assert (seen.heading, seen.page.css_first("html").attributes["dir"]) == ("الصورة 1", "rtl")
    assert "Leave the preview" in seen.text


def test_a_language_with_no_translation_has_english_pages_and_its_own_boxes(study):
    visitor = Visitor(opened(speaking(study, "he")), "p1")
    assert visitor.page.css_first("html").attributes == {"lang": "en", "dir": "ltr"}
    box = visitor.page.css_first("[name=keyword]").attributes
    assert (box["lang"], box["dir"]) == ("he", "rtl")
    assert "a short phrase in Hebrew" in visitor.follow("Instructions").text


@pytest.mark.parametrize(
    ("number", "said"), [(1, "1 obraz."), (3, "3 obrazy."), (12, "12 obrazów."), (22, "22 obrazy.")]
)
def test_plurals_are_the_languages_own(study, number, said):
    link = opened(speaking(study, "pl"), images_per_person=number)
    assert said in Visitor(link, "p1", start=False).text


def test_default_texts_follow_the_language_and_edited_ones_stay(study):
    opened(study)
    briefing = texts.briefing_for(study, "intuition")
    briefing.question = "Mine?"
    texts.save_briefing(briefing, "")
    change_settings(study, {"language_tag": "es"})
    consent, briefing = texts.current_consent(study), texts.briefing_for(study, "intuition")
    assert (consent.version, consent.text[:18]) == (2, "Este es un estudio")
    assert (briefing.question, briefing.instructions[:4]) == ("Mine?", "Verá")
    texts.revise_consent(study, "My own.")
    change_settings(study, {"language_tag": "de"})
    assert texts.current_consent(study).text == "My own."


@pytest.mark.parametrize("code", texts.TRANSLATIONS)
def test_the_default_texts_hold_together(study, code):
    speaking(study, code).keywords_per_answer = 3
    texts.current_consent(study)
    assert not texts.is_silent_on_pasting(study)
    briefing = texts.briefing_for(study, "intuition")
    assert len(re.split("[,،、]", re.split("[:：]", briefing.example)[1])) == 3
    assert len(texts.wrong_answers(briefing)) == 3
    with translation.override(code):
        assert (
            translation.gettext("None of these")
            in texts.briefing_for(study, "context").instructions
        )


@pytest.mark.parametrize("code", texts.TRANSLATIONS)
def test_an_attention_check_is_passed_by_its_word_alone_in_any_case(code):
    with translation.override(code):
        words = {word for seed in range(20) for word in attention_check(seed, 1).candidates}
        assert len(words) == 16
        for word in words:
            check = AttentionCheck(1, word, [])
            capitals = (word.replace("i", "İ") if code == "tr" else word).upper()
            assert all(check.is_passed_by([typed]) for typed in (word, word.lower(), capitals))
            for other in [*(words - {word}), translation.gettext("None of these")]:
                assert not check.is_passed_by([other])
                assert not check.is_passed_by([word, other])


@pytest.mark.parametrize(
    ("code", "word", "typed"),
    [
        ("es", "tren", "Trenes"),
        ("ru", "стол", "столы"),
        ("tr", "elma", "elmalar"),
        ("ar", "كتاب", "الكِتاب"),
    ],
)
def test_an_attention_check_takes_an_inflected_form(code, word, typed):
    with translation.override(code):
        assert AttentionCheck(1, word, []).is_passed_by([typed])


def test_an_answer_is_checked_by_the_studys_language(study):
    visitor = in_spanish(opened(speaking(study, "es")))
    visitor.press("Enviar", keyword=["coches", *SPANISH[1:]])
    assert "«coches» y «coche» cuentan como la misma" in visitor.text
    assert visitor.press("Enviar", keyword=SPANISH).heading == "Imagen 2"
    assert Answer.objects.get().keywords == SPANISH


@pytest.mark.parametrize("then", [RUSSIAN, SPANISH])
def test_another_script_gets_one_question_and_nothing_is_stored_before_it(study, then):
    visitor = in_spanish(opened(speaking(study, "es")))
    assert "Ha escrito 4" in visitor.press("Enviar", keyword=RUSSIAN[:4]).text
    assert "no están en el alfabeto" in visitor.press("Enviar", keyword=RUSSIAN).text
    assert visitor.values("[name=keyword]") == RUSSIAN
    assert not Answer.objects.exists()
    assert visitor.press("Enviar", keyword=then).heading == "Imagen 2"
    assert Answer.objects.get().keywords == then


def test_the_api_asks_about_the_script_once_and_not_about_one_foreign_word(study):
    person = Script(opened(speaking(study, "zh")), "p1")
    first = person.next()
    asked = person.put(first, WORDS)
    assert (asked.status_code, "再次提交" in asked.json()["detail"]) == (400, True)
    assert [person.put(first, WORDS).status_code for _ in range(2)] == [200, 200]
    person.answer(["狗", "猫", "树", "人", "Starbucks"])


def test_candidates_are_shown_as_spelt_and_stored_as_normal_forms(study):
    open_context(speaking(study, "de"), {item: ["hund", "ipad"] for item in add_items(study, 2)})
    spell(study, "iPad")
    link = save_link(Link(study=study, task="context"))
    visitor = Visitor(link, "p1", start=False).press("Ich willige ein").press("Beginnen")
    assert {label.text() for label in visitor.page.css(".pool label")} == {"Hund", "iPad"}
    assert sorted(visitor.values("[name=tick]")) == ["hund", "ipad"]
    shown = Script(link, "p2").next()
    assert dict(zip(shown["candidates"], shown["spellings"], strict=True))["ipad"] == "iPad"


def test_an_address_that_leads_nowhere_is_answered_in_the_language(study):
    visitor = in_spanish(opened(speaking(study, "es")))
    visitor.open(f"{visitor.address}nothing/")
    assert (visitor.status, visitor.heading) == (404, "No ha funcionado")


def test_errors_are_in_the_language_even_without_the_database(study, monkeypatch):
    def down(*arguments):
        raise OperationalError

    link = opened(speaking(study, "es"))
    visitor, script = in_spanish(link), Script(link, "p2")
    visitor.client.raise_request_exception = script.client.raise_request_exception = False
    home = visitor.address
    assert "no es un carácter" in visitor.press("Enviar", keyword=["a\0", *SPANISH[1:]]).text
    too_large = visitor.press("Enviar", keyword=["a"] * 4000)
    assert (too_large.status, too_large.heading) == (400, "No ha funcionado")
    with monkeypatch.context() as patch:
        patch.setattr("goldstd.collect.sql.visit", down)
        assert visitor.open(home).heading == "Vuelva a intentarlo"
        assert "Vuelva atrás" in script.client.post("/api/v1/assignments/").json()["detail"]
    erase(Participant.objects.get(platform_id="p1"))
    assert visitor.open(home).heading == "Dirección desconocida"
    set_state(link, "revoked")
    assert "ya no está en uso" in Visitor(link, "p3", start=False).text
    assert Script(link, "p3").joined.json() == {"detail": "Este enlace ya no está en uso."}
    assert "Enlace desconocido" in visitor.open("/join/nothing/").text


@pytest.mark.parametrize("tag", ["en", "ru"])
def test_the_task_page_with_its_script_and_styles_is_under_50_kb(study, tag):
    pool = [f"достопримечательность{n}" for n in range(100)]
    open_context(speaking(study, tag), dict.fromkeys(add_items(study, 1), pool))
    link = save_link(Link(study=study, task="context"))
    visitor = Visitor().open(f"/take-part/{join(link, 'p1')}/")
    visitor.post(f"{visitor.address}instructions/")
    assert len(visitor.values("[name=tick]")) == 100
    files = re.findall(r'"/static/(.*?)"', visitor.html)
    assert len(files) == 3
    assert len(visitor.html.encode()) + sum(Path(find(f)).stat().st_size for f in files) < 50_000
