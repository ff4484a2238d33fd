from django.urls import path

from goldstd.exchange import publishing_api as api
from goldstd.exchange import publishing_views as views

pages = [
    path("import-bundle/", views.import_bundle, name="import-bundle"),
    path("import-bundle/<int:pk>/", views.restoring, name="restoring"),
]
study_pages = [
    path("exchange/", views.exports, name="exchange"),
    path("exchange/exports/", views.start_export, name="export-start"),
    path("exchange/exports/<int:pk>/", views.export, name="export"),
    path("exchange/exports/<int:pk>/file/", views.download, name="export-file"),
]
api_root = [
    path("bundles/", api.BundleImport.as_view()),
    path("bundles/<int:pk>/", api.BundleJob.as_view()),
]
study_api = [
    path("exports/", api.ExportList.as_view()),
    path("exports/<int:pk>/", api.ExportDetail.as_view()),
    path("exports/<int:pk>/file/", api.ExportFile.as_view()),
]
