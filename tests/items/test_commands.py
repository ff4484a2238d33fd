import io
import json

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from goldstd.core.errors import Refusal
from goldstd.management.commands.import_items import study_to_import_into
from goldstd.models import Study
from tests.items.pictures import jpeg
from tests.items.samples import TEXT, manifest, page, row, write


def test_import_items_makes_the_study_and_reports_on_standard_error(command, tmp_path):
    path = manifest(tmp_path / "in", [row(0), row(9)])
    done = command("import_items", "My pets", path, "--people-per-item", 3)
    assert done.stdout == "Added 1 item. Skipped: 1.\n"
    assert "Skipped items.jsonl, line 2: no file at img/9.jpg" in done.stderr

    refused = command("import_items", "typo", tmp_path / "absent.csv", check=False)
    assert refused.returncode == 1
    assert list(Study.objects.values_list("name", "people_per_item")) == [("my-pets", 3)]


def test_import_items_takes_other_headings_and_names_options_by_their_flags(command, tmp_path):
    files = {"t.csv": "Photo,Place\na.jpg,Oslo\nhttp://site.test/b.jpg,Rome\n", "a.jpg": jpeg(0)}
    path = write(tmp_path / "in", files) / "t.csv"
    assert "--column" in command("import_items", "s", path, check=False).stderr
    done = command("import_items", "s", path, "--column", "image=Photo")
    assert done.stdout == "Added 1 item. Skipped: 1.\n"
    assert "“Place”" in done.stderr
    assert "Import with --fetch-images" in done.stderr
    assert not default_storage.listdir(f"{Study.objects.get().folder}/uploads")[1]


def test_a_setting_is_never_silently_dropped_or_out_of_range(study):
    assert study_to_import_into("Pets", {"people_per_item": 5}) == study
    with pytest.raises(Refusal, match="--people-per-item is for a new study"):
        study_to_import_into("Pets", {"people_per_item": 3})
    with pytest.raises(Refusal, match=r"--people-per-item: .* 1"):
        study_to_import_into("New", {"people_per_item": 0})


def annotate(*arguments):
    out = io.StringIO()
    call_command("annotate", *map(str, arguments), stdout=out)
    return out.getvalue()


def test_annotate_needs_neither_a_study_nor_the_image_file(tmp_path):
    path = write(tmp_path, {"a.html": page("cat.jpg")}) / "a.html"
    found = json.loads(annotate(path, "--format", "json"))
    keywords = found.pop("keywords")
    assert found == {"title": "Pets", "image": "cat.jpg", "caption": "At rest", "text": TEXT}
    assert list(keywords) == ["sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf"]
    assert "windowsill" in keywords["lex"]
    assert not any("whisker" in word for words in keywords.values() for word in words)
    assert annotate(path, "--system", "doctitle").endswith("doctitle  pet\n")


@pytest.mark.parametrize(("system", "reason"), [("prior", "learns from"), ("x", "no system")])
def test_annotate_says_why_a_system_cannot_run(tmp_path, system, reason):
    with pytest.raises(CommandError, match=reason):
        annotate(write(tmp_path, {"a.html": page()}) / "a.html", "--system", system)
