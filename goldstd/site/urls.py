"""The root addresses. Each folder's `urls` module may have any of three lists:

`pages` at the root, `study_pages` under `studies/<study>/`, and `api_root` under `api/v1/`.
"""

from importlib import import_module

from django.urls import URLPattern, URLResolver, include, path
from django.views.generic import TemplateView

from goldstd.site import views

# Addresses are tried in order, and participants' are the busiest.
_FOLDERS = ("recruit", "studies", "jobs", "items", "golds", "runs", "results", "publish")


def _gathered(name: str) -> list[URLPattern | URLResolver]:
    modules = [import_module(f"goldstd.{folder}.urls") for folder in _FOLDERS]
    return [pattern for module in modules for pattern in getattr(module, name, [])]


urlpatterns = [
    path("api/v1/", include(_gathered("api_root"))),
    *_gathered("pages"),
    path("studies/<str:study>/", include(_gathered("study_pages"))),
    path("api/v1/schema/", views.api_schema, name="api-schema"),
    path("api/v1/docs/", TemplateView.as_view(template_name="api_docs.html"), name="api-docs"),
    path("healthz", views.healthz, name="healthz"),
]
handler400 = views.bad_request
handler403 = views.forbidden
handler404 = views.not_found
handler500 = views.server_error
