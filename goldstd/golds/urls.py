from django.urls import path

from goldstd.golds import api, views

study_pages = [
    path("golds/", views.golds, name="golds"),
    path("golds/keywords/", views.keywords, name="gold-keywords"),
    path("golds/suggestions/", views.suggestions, name="gold-suggestions"),
    path("golds/log/", views.log, name="gold-log"),
    path("golds/log/<int:pk>/undo/", views.undo, name="gold-undo"),
]
study_api = [
    path("golds/", api.GoldList.as_view()),
    path("golds/rules/", api.GoldRules.as_view()),
    path("golds/keywords/", api.KeywordList.as_view()),
    path("golds/suggestions/", api.SuggestionList.as_view()),
    path("golds/merge/", api.Merge.as_view()),
    path("golds/strike/", api.Strike.as_view()),
    path("golds/edits/", api.EditList.as_view()),
    path("golds/edits/<int:pk>/undo/", api.Undo.as_view()),
]
