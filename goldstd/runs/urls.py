from django.urls import path

from goldstd.runs import api, views

study_pages = [
    path("systems/", views.systems, name="systems"),
    path("systems/pool/", views.pool, name="pool"),
    path("systems/settings/<str:name>/", views.variant, name="system-settings"),
    path("systems/retry/<int:pk>/", views.retry, name="run-retry"),
    # An imported system's name may hold any character, a slash too.
    path("systems/runs/<path:label>/", views.run, name="run"),
]
api_root = [path("systems/", api.SystemList.as_view())]
study_api = [
    path("runs/", api.RunList.as_view()),
    path("runs/<int:pk>/", api.RunDetail.as_view()),
    path("runs/<int:pk>/keywords/", api.RunKeywords.as_view()),
    path("runs/<int:pk>/retry/", api.RunRetry.as_view()),
    path("rounds/", api.RoundList.as_view()),
    path("rounds/preview/", api.PoolPreview.as_view()),
]
