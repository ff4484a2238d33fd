from django.urls import path, register_converter
from django.urls.converters import PathConverter

from goldstd.runs import api, model_views, views


class LabelConverter(PathConverter):
    """A system's name may hold a slash. A browser would take `../a` for a way out of the folder."""

    def to_url(self, value: str) -> str:
        return value.replace("/", "%2F") if {"", ".", ".."} & set(value.split("/")) else value


register_converter(LabelConverter, "path_of_run")

study_pages = [
    path("systems/", views.systems, name="systems"),
    path("systems/pool/", views.pool, name="pool"),
    path("systems/settings/<str:name>/", views.variant, name="system-settings"),
    path("systems/retry/<int:pk>/", views.retry, name="run-retry"),
    path("systems/model/", model_views.model, name="model"),
    path("systems/model/tries/<int:pk>/", model_views.model, name="model-tried"),
    path("systems/manage/", views.manage, name="runs-manage"),
    path("systems/rename/<int:pk>/", views.rename, name="run-rename"),
    path("systems/runs/<path_of_run:label>/", views.run, name="run"),
]
api_root = api.api.urls
