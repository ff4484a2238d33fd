import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from goldstd.items.splits import split_counts
from tests.factories import add_item, add_run
from tests.forms import as_shown
from tests.items.pictures import jpeg
from tests.items.samples import manifest_files, page, row, zipped


def upload(researcher, work, files, **fields):
    uploads = [SimpleUploadedFile(name, content) for name, content in files.items()]
    response = researcher.post(
        reverse("items-import", args=["pets"]), {"uploads": uploads, **fields}
    )
    work()
    return researcher.get(response.url) if response.status_code == 302 else response


def test_an_upload_leads_to_a_report_that_shows_text_as_text(researcher, study, work):
    files = manifest_files([row(0), row(1), row(2, image="<b>.jpg")], images=2)
    report = upload(researcher, work, {"a.zip": zipped(files)}, split="1:1").text
    assert "Added 2 items. Skipped: 1." in report
    assert "no file at &lt;b&gt;.jpg" in report
    assert split_counts(study) == {"train": 0, "dev": 1, "test": 1}


def test_a_page_may_be_uploaded_with_its_loose_image(researcher, study, work):
    upload(researcher, work, {"a.html": page("a_files/cat.jpg"), "cat.jpg": jpeg()})
    assert study.items.get().image_name == "cat.jpg"


@pytest.mark.parametrize(
    ("files", "fields", "message"),
    [
        ({}, {}, "Choose a file"),
        ({"a.csv": b"x"}, {"column": "picture=Photo"}, "FIELD=HEADING"),
        ({}, {"urls": "/etc/hostname"}, "does not start with http"),
        ({"a.csv": b"x"}, {"split": "half"}, "Write the split as"),
    ],
)
def test_a_hopeless_import_is_refused_on_the_form(researcher, study, work, files, fields, message):
    assert message in upload(researcher, work, files, **fields).text
    assert not study.jobs.exists()


def test_a_double_click_on_import_starts_one_job(researcher, study):
    files = manifest_files([row(0)])
    for _ in range(2):
        upload(researcher, lambda: None, {"a.zip": zipped(files)})
    assert study.jobs.count() == 1


def test_an_imports_job_page_leads_to_its_report(researcher, study, work):
    upload(researcher, work, {"a.zip": zipped(manifest_files([row(0)]))})
    job = study.jobs.get()
    report = reverse("items-report", args=["pets", job.pk])
    assert f'href="{report}"' in researcher.get(job.get_absolute_url()).text


def test_an_item_is_corrected_given_another_image_and_removed(researcher, study, work):
    address = [study.name, add_item(study, "a").pk]
    researcher.post(reverse("item", args=address), {"title": "New", "paragraphs_before_image": 1})
    old = {"If-None-Match": researcher.get(reverse("item-image", args=address))["ETag"]}
    assert researcher.get(reverse("item-image", args=address), headers=old).status_code == 304

    for content, failed in ((b"text", True), (jpeg(), False)):
        image = SimpleUploadedFile("b.jpg", content)
        researcher.post(reverse("item-replace-image", args=address), {"image": image})
        work()
        assert ("is not a JPEG" in researcher.get(reverse("item", args=address)).text) == failed
    assert researcher.get(reverse("item-image", args=address), headers=old).status_code == 200
    assert list(study.items.values_list("title", "image_name")) == [("New", "b.jpg")]

    researcher.post(reverse("item-remove", args=address))
    assert not study.items.exists()


def test_a_second_save_of_an_item_undoes_nothing(researcher, study):
    item = add_item(study, "a", paragraphs_before_image=1)
    address = reverse("item", args=["pets", item.pk])
    opened = as_shown(researcher.get(address).context["form"])
    opened["text"] = item.text.replace("\n", "\r\n")
    researcher.post(address, opened | {"text": f"First.\r\n\r\n{opened['text']}"})
    researcher.post(address, opened | {"caption": "A dog"})
    assert "someone changed this" in researcher.post(address, opened | {"text": "Other"}).text
    stored = study.items.values_list("text", "paragraphs_before_image", "caption").get()
    assert stored == (f"First.\n\n{item.text}", 2, "A dog")


def test_an_edit_that_comes_after_a_run_is_refused_and_not_lost(researcher, study):
    item = add_item(study, "a")
    address = reverse("item", args=["pets", item.pk])
    opened = as_shown(researcher.get(address).context["form"])
    add_run(study, "lex", {item: ["dog"]})
    page = researcher.post(address, opened | {"text": "An hour of typing"}).text
    assert "Nothing was saved" in page
    assert "An hour of typing" in page
    assert study.items.get().text == item.text


def test_an_item_without_text_says_so_and_shows_its_other_fields(researcher, study):
    item = add_item(study, "a", title="", text="", extra={"folder": "herons"})
    page = researcher.get(reverse("item", args=["pets", item.pk])).text
    assert "has no text" in page
    assert "herons" in page
    assert "The image stands here" not in page


def test_the_form_and_the_api_pass_on_all_images_and_columns(researcher, api, study, work):
    saved = {"a.html": page("1.jpg", "2.jpg"), "1.jpg": jpeg(1), "2.jpg": jpeg(2)}
    table = {"t.csv": b"Snap\n3.jpg\n", "3.jpg": jpeg(3)}
    upload(researcher, work, {"a.zip": zipped(saved | table)}, all_images="on", column="image=Snap")
    assert study.items.count() == 3

    study.items.all().delete()
    archive = SimpleUploadedFile("a.zip", zipped(saved | table))
    asked = {"files": [archive], "all_images": True, "column": ["image=Snap"]}
    api.post("/api/v1/studies/pets/items/imports/", asked)
    work()
    assert study.items.count() == 3


def test_a_failed_replacement_can_be_dismissed(researcher, study, work):
    address = [study.name, add_item(study, "cat").pk]
    replace = reverse("item-replace-image", args=address)
    researcher.post(replace, {"image": SimpleUploadedFile("a.jpg", b"no picture")})
    work()
    text = researcher.get(reverse("item", args=address)).text
    assert "The image was not replaced" in text
    assert "Try again" not in text
    assert "not replaced" not in researcher.post(replace, {"dismiss": ""}, follow=True).text
