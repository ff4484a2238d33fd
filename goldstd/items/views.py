"""The pages for importing, looking over and correcting items."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.core.files import File
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from annotator.text.tokens import paragraphs
from goldstd.core.errors import Conflict, Refusal
from goldstd.core.options import filled, option
from goldstd.core.wording import counted, plural
from goldstd.items import corrections, importing, splits
from goldstd.items.corrections import CORRECTABLE
from goldstd.items.options import ImportOptions, NewSplit
from goldstd.items.sheet import ACTIONS, SUBSETS, Selection, act_on, chosen_items, sheet_page
from goldstd.items.storage import MAX_FIELD_CHARACTERS, MAX_TEXT_CHARACTERS
from goldstd.jobs.columns import ColumnsForm
from goldstd.jobs.uploads import MAX_UPLOAD_BYTES
from goldstd.models import Item, Job, Study
from goldstd.web.access import study_page
from goldstd.web.forms import ActionForm, EditForm, TextField, read, refusals_on


@dataclass(frozen=True)
class Import(ImportOptions):
    uploads: Sequence[File[bytes]] = option(
        (),
        "Photos, pages, tables or zips, up to 1,000 files. Send a folder as a zip.",
        label="Files",
    )
    urls: Sequence[str] = option((), "Of pages.", label="Web addresses", rows=2)


class ImportForm(ActionForm):
    action = Import


class SplitForm(ActionForm):
    action = NewSplit


def _box(label: str, rows: int, most: int, help_text: str = "") -> forms.Field:
    box = forms.Textarea({"rows": rows})
    return TextField(label=label, required=False, max_length=most, widget=box, help_text=help_text)


class CorrectionForm(EditForm, forms.Form):
    title = _box("Title", 2, MAX_FIELD_CHARACTERS)
    caption = _box("Caption", 3, MAX_FIELD_CHARACTERS)
    alt = _box("Alt text", 3, MAX_FIELD_CHARACTERS)
    text = _box("Text", 16, MAX_TEXT_CHARACTERS, "Leave an empty line between paragraphs.")
    paragraphs_before_image = forms.IntegerField(
        label="Paragraphs before the image",
        min_value=0,
        max_value=10**6,
        help_text="If you leave this alone, the image keeps its place as you edit the text.",
    )

    def __init__(self, data: Any, item: Item) -> None:
        super().__init__(data, initial={name: getattr(item, name) for name in CORRECTABLE})
        for name in CORRECTABLE:
            self.fields[name].disabled = self.is_bound and not self.was_offered(name)


@study_page("items/", "items")
def items(request: HttpRequest, study: Study) -> HttpResponse:
    show, number = request.GET.get("show", ""), request.GET.get("import", "")
    imports = importing.import_jobs(study)
    job = get_object_or_404(imports, pk=number[:18]) if number.isdecimal() else None
    tabs = [(key, SUBSETS[key][0], chosen_items(study, key, job).count()) for key in SUBSETS]
    kinds = (importing.import_items.name, splits.split_items.name)
    context = {
        "study": study,
        "has_items": study.items.exists(),
        "import": job,
        "show": show,
        "tabs": [(value, label, count) for value, label, count in tabs if count or value == show],
        "page": sheet_page(chosen_items(study, show, job), request.GET.get("page")),
        "jobs": study.jobs.filter(kind__in=kinds, finished=None).defer("arguments").order_by("pk"),
        "split_form": SplitForm() if splits.can_split(study) else None,
    }
    return render(request, "items/items.html", context)


@study_page("items/selection/", "items-selection", post=True)
def act_on_selection(request: HttpRequest, study: Study) -> HttpResponse:
    if "items" not in request.POST:
        raise Refusal("Nothing was done. Tick some items first.")
    chosen = read(Selection, request.POST)
    _act_and_tell(request, study, chosen.items, chosen.action)
    return redirect(reverse("items", args=[study.name], query=request.GET))


def _act_and_tell(request: HttpRequest, study: Study, ids: Sequence[int], action: str) -> None:
    outcome, verb = act_on(study, ids, action), ACTIONS[action]
    if count := len(outcome.done):
        summary = f"{counted(count, 'item')} {plural(count, 'is', 'are')} {verb}."
        if others := outcome.with_same_picture:
            summary += f" So {plural(others, 'is', 'are')} {others:,} more with the same picture."
        messages.success(request, summary)
    if count := len(outcome.refused):
        reasons = " ".join(dict.fromkeys(outcome.refused.values()))
        messages.error(request, f"{counted(count, 'item')} could not be {verb}. {reasons}")


@study_page("items/split/", "items-split", post=True)
def split(request: HttpRequest, study: Study) -> HttpResponse:
    given = read(NewSplit, request.POST)
    splits.start_split(study, given.ratio, given.seed)
    return redirect("items", study.name)


@study_page("items/import/", "items-import")
def import_items(request: HttpRequest, study: Study) -> HttpResponse:
    form = ImportForm(request.POST, request.FILES) if request.method == "POST" else ImportForm()
    if form.is_valid():
        with refusals_on(form):
            options = filled(ImportOptions, form.cleaned_data)
            job = importing.start_import(study, [*form.given.uploads, *form.given.urls], options)
            return redirect("items-report", study.name, job.pk)
    imports = importing.import_jobs(study)[:10]
    context = {"study": study, "form": form, "imports": imports, "most_bytes": MAX_UPLOAD_BYTES}
    return render(request, "items/import.html", context)


@study_page("items/import/<int:pk>/", "items-report")
def report(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    job = get_object_or_404(importing.import_jobs(study), pk=pk)
    columns = ColumnsForm(job, request.POST or None) if importing.can_choose_again(job) else None
    if columns and columns.is_valid():
        later = importing.choose_again(job, columns.columns())
        return redirect("items-report", study.name, later.pk)
    if request.POST and not columns:
        raise Refusal("The files are no longer kept. Import them again, and give their columns.")
    page = Paginator(job.notes.order_by("-skipped", "pk"), 100).get_page(request.GET.get("page"))
    count = chosen_items(study, "doubtful", job).count()
    doubtful = count and f"{count:,} of the added items {plural(count, 'is', 'are')}"
    context = {"study": study, "job": job, "page": page, "doubtful": doubtful, "again": columns}
    return render(request, "items/report.html", context)


@study_page("items/<int:pk>/", "item")
def item(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(study.items, pk=pk)
    form = CorrectionForm(request.POST or None, found)
    if form.is_valid():
        try:
            corrections.correct_item(found, form.changes())
        except Conflict as conflict:
            messages.error(request, f"Nothing was saved. {conflict}")
        else:
            messages.success(request, "The item is saved.")
            return redirect("item", study.name, pk)
    text = paragraphs(found.text)
    replacements = study.jobs.filter(kind=corrections.image_job.name, arguments__item=pk)
    context = {
        "study": study,
        "item": found,
        "extra": found.extra.items(),
        "before": text[: found.paragraphs_before_image],
        "after": text[found.paragraphs_before_image :],
        "twins": corrections.same_picture(found)[:20],
        "form": form,
        "why_fixed": found.why_fixed(),
        "job": replacements.order_by("pk").last(),
    }
    return render(request, "items/item.html", context)


@study_page("items/<int:pk>/hold-back/", "item-hold-back", post=True)
def hold_back(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    action = "release" if "release" in request.POST else "hold_back"
    _act_and_tell(request, study, [get_object_or_404(study.items, pk=pk).pk], action)
    return redirect("item", study.name, pk)


@study_page("items/<int:pk>/replace/", "item-replace-image", post=True)
def replace_image(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    found = get_object_or_404(study.items, pk=pk)
    if "dismiss" in request.POST:
        replacements = study.jobs.filter(kind=corrections.image_job.name, arguments__item=pk)
        replacements.filter(state=Job.State.FAILED).delete()
    elif upload := request.FILES.get("image"):
        corrections.start_image_replacement(found, upload)
    else:
        raise Refusal("Choose an image file.")
    return redirect("item", study.name, pk)


@study_page("items/<int:pk>/remove/", "item-remove", post=True)
def remove(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    if found := study.items.filter(pk=pk).first():
        corrections.remove_item(found)
        messages.success(request, f"“{found.key}” is removed.")
    else:
        messages.info(request, "That item is no longer in the study.")
    return redirect("items", study.name)


@study_page("items/<int:pk>/image.jpg", "item-image", copy="shown_image")
@study_page("items/<int:pk>/small.jpg", "item-thumbnail", copy="thumbnail")
def image(request: HttpRequest, study: Study, pk: int, copy: str) -> HttpResponse:
    found = get_object_or_404(study.items.only("study", copy, "image_sha256"), pk=pk)
    # The browser asks each time, since the image can be replaced and access withdrawn.
    headers = {"ETag": f'"{found.image_sha256}"', "Cache-Control": "private, no-cache"}
    if request.headers.get("If-None-Match") == headers["ETag"]:
        return HttpResponse(status=304, headers=headers)
    with getattr(found, copy).open("rb") as file:
        return HttpResponse(file.read(), content_type="image/jpeg", headers=headers)
