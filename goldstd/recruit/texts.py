"""The consent text and the instructions: their defaults, and editing them."""

import re
from functools import cache
from pathlib import Path

from django.contrib.humanize.templatetags.humanize import apnumber
from django.utils.translation import to_language
from langcodes import Language as Tag

from annotator.text import Language
from goldstd.core.database import study_transaction
from goldstd.core.errors import Refusal
from goldstd.models import Briefing, Consent, Item, Study, Task

LONGEST_CONSENT = 20_000

_CONSENT = """\
This is a research study of how people describe images. You will see images one at a time, and \
give or choose keywords for each.

We store your keywords, when you sent them, whether you pasted any of them in, and the id that you \
came with. We do not store your IP address. Your keywords may be published under a pseudonym. Your \
id is used only to let you go on where you stopped and to pay or credit you.

Taking part is voluntary. You can pass over an image that upsets you. You can withdraw at any \
time, and your answers will then not be used. To have them erased, write to the researcher who \
invited you."""

_EXAMPLE_WORDS = ("sailing boat", "sea", "lighthouse", "sun", "coast")


@cache
def page_language(tag: str) -> str:
    """Django's code for the translation that has this language and script, or else "en"."""
    wanted = Tag.get(tag).prefer_macrolanguage().maximize()
    for folder in sorted((Path(__file__).parents[1] / "locale").glob("*/"), reverse=True):
        offered = Tag.get(folder.name)
        same_region = offered.territory in (None, wanted.territory)
        offered = offered.maximize()
        if same_region and (offered.language, offered.script) == (wanted.language, wanted.script):
            return to_language(folder.name)
    return "en"


def is_translated(language: Language) -> bool:
    """Whether participants get their pages in it. If not, they get them in English."""
    return language.is_english or page_language(language.tag) != "en"


def current_consent(study: Study) -> Consent:
    if latest := study.consents.order_by("-version").first():
        return latest
    return study.consents.get_or_create(version=1, defaults={"text": _CONSENT})[0]


def is_silent_on_pasting(study: Study) -> bool:
    """Whether the consent text leaves out that pasting is recorded, as an edited one may."""
    latest = study.consents.order_by("-version").first()
    return latest is not None and not re.search(r"past(e|ing)", latest.text, re.IGNORECASE)


def revise_consent(study: Study, text: str) -> Consent:
    """Make a changed text the next version. What people agreed to before stays on record."""
    text = "\n".join(text.strip().splitlines())
    with study_transaction(study.pk, changes_results=False):
        latest = current_consent(study)
        if text == latest.text:
            return latest
        return study.consents.create(version=latest.version + 1, text=text)


def briefing_for(study: Study, task: str) -> Briefing:
    """The task's edited briefing, or else an unsaved one that suits the study's settings."""
    if edited := study.briefings.filter(task=task).first():
        return edited
    return _for_intuition(study) if task == Task.INTUITION else _for_context(study)


def save_briefing(briefing: Briefing, example_key: str) -> None:
    """`example_key` is the id of the item to show as the example, or "" for the drawing."""
    briefing.example_item = _example_item(briefing.study, example_key) if example_key else None
    if briefing.right_answer in wrong_answers(briefing):
        raise Refusal("The right answer is also among the wrong ones.")
    if len(set(wrong_answers(briefing))) < 2:
        raise Refusal("Give at least two wrong answers, since people get two tries.")
    with study_transaction(briefing.study_id, changes_results=False):
        briefing.study.briefings.filter(task=briefing.task).delete()
        briefing.save()


def wrong_answers(briefing: Briefing) -> list[str]:
    return [line.strip() for line in briefing.wrong_answers.splitlines() if line.strip()]


def may_be_example(item: Item) -> bool:
    """Not if people are asked about its picture: the example's words would end blindness."""
    study = item.study
    copies = study.items.filter(pk=item.picture_id) | study.items.filter(
        duplicate_of=item.picture_id
    )
    return not (
        item.held_back
        or copies.filter(split__in=study.annotated_splits).exists()
        or study.ballots.filter(picture=item.picture_id, offered=True).exists()
    )


def _example_item(study: Study, key: str) -> Item:
    item = study.items.filter(key=key).first()
    if not item:
        raise Refusal(f"The study has no item with the id “{key}”.")
    if not may_be_example(item):
        raise Refusal(
            f"People are asked about the image of “{key}”, so it cannot be the example. "
            "Choose an item from a split that people do not annotate."
        )
    return item


def _for_intuition(study: Study) -> Briefing:
    wanted = study.keywords_per_answer
    keywords = "one keyword" if wanted == 1 else f"{apnumber(wanted)} different keywords"
    could = "could be" if wanted <= len(_EXAMPLE_WORDS) else "could begin"
    return Briefing(
        study=study,
        task=Task.INTUITION,
        instructions=(
            f"You will see one image at a time. Type {keywords} for it: what you would type to "
            "find this image in a search.\n\n"
            "A keyword is an English word or a short phrase. Singular and plural count as the "
            "same keyword. Go by your own first impression, and type the words yourself: "
            "do not look anything up or ask a chatbot."
        ),
        example=f"For this image, a good answer {could}: {', '.join(_EXAMPLE_WORDS[:wanted])}.",
        question="What should you type for each image?",
        right_answer="Keywords that describe the image",
        wrong_answers="A full sentence about the image\nHow much I like the image\n"
        "The same keywords every time",
    )


def _for_context(study: Study) -> Briefing:
    return Briefing(
        study=study,
        task=Task.CONTEXT,
        instructions=(
            "You will see one image at a time, with a list of words. Tick every word that is a "
            "good keyword for the image, and leave the others.\n\n"
            "The words are in random order, and there is no set number to tick. If no word "
            "fits, tick “None of these”."
        ),
        example="For this image, of the words “boat”, “ticket”, “sea”, “history” and "
        "“lighthouse”, you would tick “boat”, “sea” and “lighthouse”.",
        question="Which words should you tick?",
        right_answer="Every word that is a good keyword for the image",
        wrong_answers="Only the single best word\nEvery word that I know\n"
        "The words at the top of the list",
    )
