"""The researcher's pages and API for collecting answers."""

from django.urls import register_converter
from django.urls.converters import StringConverter

from goldstd.models import Task


class TaskConverter(StringConverter):
    regex = "|".join(Task.values)


register_converter(TaskConverter, "task")
