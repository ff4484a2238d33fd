from django.urls import path

from goldstd.exchange import api, publishing_urls, views

pages = publishing_urls.pages
api_root = publishing_urls.api_root
study_pages = [
    *publishing_urls.study_pages,
    path("exchange/import/", views.imports, name="exchange-import"),
    path("exchange/import/<int:pk>/", views.imports, name="exchange-imported"),
    path("exchange/answers/<int:pk>/undo/", views.undo, name="import-undo"),
    path("exchange/answers/<int:pk>/redo/", views.undo, {"redo": True}, name="import-redo"),
]
study_api = [
    *publishing_urls.study_api,
    path("imports/answers/", api.AnswersImport.as_view()),
    path("imports/answers/<int:pk>/undo/", api.UndoImport.as_view()),
    path("imports/answers/<int:pk>/redo/", api.RedoImport.as_view()),
    path("imports/run/", api.RunImport.as_view()),
]
