from django.urls import path

from goldstd.jobs import api, views

study_pages = [
    path("jobs/<int:pk>/", views.job, name="job"),
    path("jobs/<int:pk>/retry/", views.retry, name="job-retry"),
    path("jobs/<int:pk>/columns/", views.columns, name="job-columns"),
    path("jobs/<int:pk>/stop/", views.stop, name="job-stop"),
    path("jobs/<int:pk>/keep/", views.keep, name="job-keep"),
]
api_root = api.api.urls
