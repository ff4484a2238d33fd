from django.urls import path

from goldstd.results import api, views

study_pages = [
    path("results/", views.dashboard, name="results"),
    path("results/<slug:section>/", views.dashboard, name="results"),
    path("results/files/<str:name>", views.results_file, name="results-file"),
]
study_api = [
    path("results/", api.Results.as_view()),
    path("results/files/<str:name>", api.ResultsFile.as_view()),
]
