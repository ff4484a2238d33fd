"""Choosing a table's columns, for a job that ended by asking for them.

Its result has the table's `headings` and first `rows`, and the `fields` that it wants.
"""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.db import transaction

from goldstd.core.errors import Refusal
from goldstd.core.wording import listed
from goldstd.jobs.execution import KINDS
from goldstd.jobs.uploads import enqueue_upload
from goldstd.models import Job


def asks_for_columns(job: Job) -> bool:
    return job.state == Job.State.FAILED and "headings" in job.result


def continuation(job: Job) -> Job | None:
    """The job that went on with the chosen columns."""
    if job.state != Job.State.FAILED or "continued_by" not in job.result:
        return None
    return job.study.jobs.filter(pk=job.result["continued_by"]).first()


@transaction.atomic
def choose_columns(job: Job, columns: Sequence[str]) -> Job:
    """The same work on the same upload, with each FIELD=HEADING."""
    job = job.study.jobs.select_for_update().get(pk=job.pk)
    if later := continuation(job):
        if later.arguments.get("columns") != list(columns):
            raise Refusal("Other columns have been chosen for this import meanwhile.")
        return later
    if not asks_for_columns(job):
        raise Refusal("This job is not waiting for a choice of columns.")
    names = [field["name"] for field in job.result["fields"]]
    for column in columns:
        if "=" not in column or column.partition("=")[0] not in names:
            fields = listed(names, "or")
            raise Refusal(f"“{column[:80]}” must be FIELD=HEADING, where FIELD is {fields}.")
    later = enqueue_upload(KINDS[job.kind], job.study, job.arguments | {"columns": list(columns)})
    if later.pk != job.pk:
        # The rows that it showed may hold people's ids, and are of no more use.
        job.result, job.error = {"continued_by": later.pk}, "It went on with the chosen columns."
        job.routine, job.unsettled = True, False
        job.save(update_fields=["result", "error", "routine", "unsettled"])
    return later


class ColumnsForm(forms.Form):
    """A choice is a place in a list, since a browser does not send every heading back as it was."""

    def __init__(self, job: Job, data: Any = None) -> None:
        super().__init__(data, prefix="column")
        self._wanted, self._headings = job.result["fields"], job.result["headings"]
        for field in self._wanted:
            labels = [*self._headings, *(f"All rows: {value}" for value in field["values"])]
            choices = [(str(place), label[:100]) for place, label in enumerate(labels)]
            options = [*self._headings, *field["values"]]
            chosen = [str(options.index(each)) for each in field["chosen"] if each in options]
            common = {"label": field["label"], "required": field["required"]}
            if field["several"]:
                self.fields[field["name"]] = forms.MultipleChoiceField(
                    choices=choices,
                    initial=chosen,
                    widget=forms.CheckboxSelectMultiple,
                    error_messages={"required": "Tick at least one column."},
                    **common,
                )
            else:
                blank = "Choose one" if field["required"] else "None"
                self.fields[field["name"]] = forms.ChoiceField(
                    choices=[("", blank), *choices], initial=next(iter(chosen), ""), **common
                )

    def columns(self) -> list[str]:
        columns = []
        for field in self._wanted:
            name, options = field["name"], [*self._headings, *field["values"]]
            given = self.cleaned_data[name]
            places = given if field["several"] or not given else [given]
            columns += [f"{name}={options[int(place)]}" for place in places]
            if field["chosen"] and not places:
                columns.append(f"{name}=")
        return columns
