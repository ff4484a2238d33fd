"""The consent text and the instructions: their defaults, and editing them."""

import re
from functools import cache
from itertools import product, starmap

from django.conf import settings
from django.contrib.humanize.templatetags.humanize import apnumber
from django.db.models import Q
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from langcodes import Language as Tag

from annotator.text import Language
from goldstd.core.database import study_transaction
from goldstd.core.errors import Refusal
from goldstd.models import Briefing, Consent, Item, Study, Task

LONGEST_CONSENT = 20_000
TRANSLATIONS = sorted(
    translation.to_language(folder.name) for folder in settings.LOCALE_PATHS[0].glob("*/")
)


@cache
def page_language(tag: str) -> str:
    """Django's code for the translation that has this language and script, or else "en"."""
    wanted = Tag.get(tag).prefer_macrolanguage().maximize()
    for code in reversed(TRANSLATIONS):  # A "pt-br" would come before "pt".
        offered = Tag.get(code).maximize()
        is_same = (offered.language, offered.script) == (wanted.language, wanted.script)
        if is_same and Tag.get(code).territory in (None, wanted.territory):
            return code
    return "en"


def is_translated(language: Language) -> bool:
    """Whether participants get their pages in it. If not, they get them in English."""
    return language.is_english or page_language(language.tag) != "en"


@cache
def _default_consent(code: str, has_questions: bool) -> str:
    with translation.override(code):
        stored = _(
            "This is a research study of how people describe images. You will see images one at a "
            "time, and give or choose keywords for each.\n\n"
            "We store your keywords, when you sent them, whether you pasted any of them in, and "
            "the id that you came with. We do not store your IP address. Your keywords may be "
            "published under a pseudonym. Your id is used only to let you go on where you stopped "
            "and to pay or credit you."
        )
        questions = _(
            "If you are asked questions about yourself, you need not reply. We store your replies "
            "with your keywords, and publish only totals for groups of five or more people."
        )
        rights = _(
            "Taking part is voluntary. You can pass over an image that upsets you. You can "
            "withdraw at any time, and your answers will then not be used. To have them erased, "
            "write to the researcher who invited you."
        )
    return "\n\n".join([stored, questions, rights] if has_questions else [stored, rights])


def is_default(consent: Consent) -> bool:
    return consent.text in starmap(_default_consent, product(["en", *TRANSLATIONS], (False, True)))


def current_consent(study: Study) -> Consent:
    """The newest version. One that nobody has edited follows the study's language and questions."""
    default = _default_consent(page_language(study.language_tag), study.questions.exists())
    latest = study.consents.order_by("-version").first()
    if latest and (latest.text == default or not is_default(latest)):
        return latest
    version = latest.version + 1 if latest else 1
    return study.consents.get_or_create(version=version, defaults={"text": default})[0]


def is_silent_on_pasting(study: Study) -> bool:
    """Whether the consent text leaves out that pasting is recorded, as an edited one may."""
    with translation.override(page_language(study.language_tag)):
        # Translators: Never shown. A consent text with one of these stems speaks of pasting.
        stems = _("paste|pasting")
    latest = study.consents.order_by("-version").first()
    return latest is not None and not re.search(stems, latest.text, re.IGNORECASE)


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
    return study.briefings.filter(task=task).first() or _default(study, task, study.language)


def follow_language(study: Study, old: Language) -> None:
    """In edited briefings, put what still stands as it did by default into the new language."""
    for briefing in study.briefings.all():
        was, now = (_default(study, briefing.task, each) for each in (old, study.language))
        for name in ("instructions", "example", "question", "right_answer", "wrong_answers"):
            if getattr(briefing, name).split() == getattr(was, name).split():
                setattr(briefing, name, getattr(now, name))
        briefing.save()


def save_briefing(briefing: Briefing, example_key: str) -> None:
    """`example_key` is the id of the item to show as the example, or "" for the drawing."""
    item = briefing.study.items.filter(key=example_key).first() if example_key else None
    if example_key and not item:
        raise Refusal(f"The study has no item with the id “{example_key}”.")
    if item and not may_be_example(item):
        raise Refusal(
            f"People are asked about the image of “{example_key}”, so it cannot be the example. "
            "Choose an item from a split that people do not annotate."
        )
    briefing.example_item = item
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
    copies = study.items.filter(Q(pk=item.picture_id) | Q(duplicate_of=item.picture_id))
    return not (
        item.held_back
        or copies.filter(split__in=study.annotated_splits).exists()
        or study.ballots.filter(picture=item.picture_id, offered=True).exists()
    )


def written_out(number: int) -> str:
    """Such as "five". Other languages get digits, since their words agree with the noun."""
    return str(apnumber(number) if translation.get_language() == "en" else number)


def _default(study: Study, task: str, language: Language) -> Briefing:
    with translation.override(page_language(language.tag)):
        return _for_intuition(study, language) if task == Task.INTUITION else _for_context(study)


def _for_intuition(study: Study, language: Language) -> Briefing:
    wanted = study.keywords_per_answer
    task = ngettext(
        "You will see one image at a time. Type %(number)s keyword for it: "
        "what you would type to find this image in a search.",
        "You will see one image at a time. Type %(number)s different keywords for it: "
        "what you would type to find this image in a search.",
        wanted,
    ) % {"number": written_out(wanted)}
    # Translators: Name your language. If goldstd leaves its plurals apart, ask for no repeats.
    keyword = _(
        "A keyword is an English word or a short phrase. "
        "Singular and plural count as the same keyword."
    )
    if not is_translated(language):
        keyword = f"A keyword is a word or a short phrase in {language.name}."
    honesty = _(
        "Go by your own first impression, and type the words yourself: "
        "do not look anything up or ask a chatbot."
    )
    # Translators: Five keywords for the drawing, each but the last followed by a comma.
    words = re.findall("[^,،、]+.?", _("sailing boat, sea, lighthouse, sun, coast"))
    example = _("For this image, a good answer could be: %(words)s.")
    if wanted > len(words):
        example = _("For this image, a good answer could begin: %(words)s.")
    return Briefing(
        study=study,
        task=Task.INTUITION,
        instructions=f"{task}\n\n{keyword} {honesty}",
        example=example % {"words": "".join(words[:wanted]).rstrip(",،、")},
        question=_("What should you type for each image?"),
        right_answer=_("Keywords that describe the image"),
        wrong_answers=_(
            "A full sentence about the image\nHow much I like the image\n"
            "The same keywords every time"
        ),
    )


def _for_context(study: Study) -> Briefing:
    return Briefing(
        study=study,
        task=Task.CONTEXT,
        instructions=_(
            "You will see one image at a time, with a list of words. Tick every word that is a "
            "good keyword for the image, and leave the others.\n\n"
            "The words are in random order, and there is no set number to tick. If no word "
            "fits, tick “None of these”."
        ),
        example=_(
            "For this image, of the words “boat”, “ticket”, “sea”, “history” and "
            "“lighthouse”, you would tick “boat”, “sea” and “lighthouse”."
        ),
        question=_("Which words should you tick?"),
        right_answer=_("Every word that is a good keyword for the image"),
        wrong_answers=_(
            "Only the single best word\nEvery word that I know\nThe words at the top of the list"
        ),
    )
