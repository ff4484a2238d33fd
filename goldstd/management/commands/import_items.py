from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError

from goldstd.core.errors import Refusal
from goldstd.core.options import add_flags, filled
from goldstd.items.contents import is_web_address
from goldstd.items.importing import check_import, start_import
from goldstd.items.options import FLAGS, ImportOptions
from goldstd.management.base import GoldstdCommand
from goldstd.models import Study
from goldstd.recruit.links import language_warning
from goldstd.studies.changes import change_settings, new_study
from goldstd.web.access import find_researcher, study_called

SETTINGS = ("people_per_item", "keywords_per_answer", "pool_depth", "word_classes", "annotated")


class Command(GoldstdCommand):
    help = "Import photos, manifests, data sets and web pages into a study, new or not."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("study")
        add("sources", nargs="+", metavar="PATH_OR_URL")
        add_flags(parser, ImportOptions)
        add = parser.add_argument_group("settings of a new study").add_argument
        add("--owner", metavar="USERNAME", help="default: the first researcher")
        add("--language", metavar="CODE", help="a BCP 47 tag, such as es or pt-BR; default: en")
        add("--people-per-item", type=int, metavar="N", help="default: 5")
        add("--keywords-per-answer", type=int, metavar="N", help="default: 5")
        add("--pool-depth", type=int, metavar="N", help="default: 20")
        add("--word-classes", choices=Study.WordClasses.values, help="default: nouns")
        add("--annotated", choices=Study.Annotated.values, help="the splits that people annotate")

    def handle(self, *args: Any, **given: Any) -> None:
        sources = [each if is_web_address(each) else Path(each) for each in given["sources"]]
        options = filled(ImportOptions, given)
        check_import(sources, options)
        settings = {name: given[name] for name in SETTINGS if given[name] is not None}
        if given["owner"]:
            settings["owner"] = find_researcher(given["owner"])
        study = study_to_import_into(given["study"], settings, given["language"])
        self.tell(language_warning(study))
        job = start_import(study, sources, options)
        result = self.wait_for(job)
        for note in job.notes.order_by("pk").iterator():
            line = f"{'Skipped' if note.skipped else 'Note:'} {note}"
            for name, flag in FLAGS.items():
                line = line.replace(name, flag)
            self.tell(line)
        if result.get("passed_over"):
            self.stderr.write("On the command line, that is --all-images.")
        if "fault" in result or any("as the text" in each for each in result["warnings"]):
            self.stderr.write("To read other columns, repeat this with --column FIELD=HEADING.")
        if not result["added"] and not result["already_there"]:
            raise Refusal("Nothing could be imported.")
        self.stdout.write(result["summary"])


def study_to_import_into(title: str, settings: dict[str, Any], tag: str | None = None) -> Study:
    """A new study with these settings, or the one of that name if it has them too."""
    language: dict[str, Any] = {} if tag is None else {"language_tag": tag}
    if study := study_called(title):
        if differing := [name for name in settings if getattr(study, name) != settings[name]]:
            raise Refusal(
                f"“{study.name}” exists, and {_option(differing[0])} is for a new study. "
                "Leave it out, and change the study on its settings page."
            )
        if language:
            change_settings(study, language)
        return study
    others = {field.name for field in Study._meta.fields} - set(settings)
    try:
        Study(**settings).clean_fields(exclude=others)
    except ValidationError as error:
        name, messages = next(iter(error.message_dict.items()))
        raise Refusal(f"{_option(name)}: {messages[0]}") from None
    return new_study(title, **settings | language)


def _option(setting: str) -> str:
    return f"--{setting.replace('_', '-')}"
