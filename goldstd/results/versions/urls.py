from django.urls import path

from goldstd.results.versions import api, views

_VERSION = "golds/versions/<str:name>"

study_pages = [
    path("golds/versions/", views.versions, name="versions"),
    path(f"{_VERSION}/", views.version, name="version"),
    path(f"{_VERSION}/file/", views.version_file, name="version-file"),
    path(f"{_VERSION}/delete/", views.delete, name="version-delete"),
    path(f"{_VERSION}/<slug:gold>/<slug:section>/", views.version_section, name="version-section"),
    path(f"{_VERSION}/<slug:gold>/files/<str:file>", views.version_exhibit, name="version-exhibit"),
]
study_api = [
    path("versions/", api.VersionList.as_view()),
    path("versions/<str:name>/", api.VersionDetail.as_view()),
    path("versions/<str:name>/file/", api.VersionFile.as_view()),
    path("versions/<str:name>/<slug:gold>/files/<str:file>", api.VersionExhibit.as_view()),
]
