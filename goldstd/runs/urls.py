from django.urls import register_converter
from django.urls.converters import PathConverter

from goldstd.access import pages_in
from goldstd.runs import api, model_views, views


class LabelConverter(PathConverter):
    """A system's name may hold a slash. A browser would take `../a` for a way out of the folder."""

    def to_url(self, value: str) -> str:
        return value.replace("/", "%2F") if {"", ".", ".."} & set(value.split("/")) else value


register_converter(LabelConverter, "path_of_run")

study_pages = pages_in(views, model_views)
api_root = api.api.urls
