from django.urls import path

from goldstd.items import api, views

study_pages = [
    path("items/", views.items, name="items"),
    path("items/split/", views.split, name="items-split"),
    path("items/selection/", views.act_on_selection, name="items-selection"),
    path("items/import/", views.import_items, name="items-import"),
    path("items/import/<int:pk>/", views.report, name="items-report"),
    path("items/<int:pk>/", views.item, name="item"),
    path("items/<int:pk>/image.jpg", views.image, {"copy": "shown_image"}, name="item-image"),
    path("items/<int:pk>/small.jpg", views.image, {"copy": "thumbnail"}, name="item-thumbnail"),
    path("items/<int:pk>/replace/", views.replace_image, name="item-replace-image"),
    path("items/<int:pk>/hold-back/", views.hold_back, name="item-hold-back"),
    path("items/<int:pk>/remove/", views.remove, name="item-remove"),
]
api_root = api.api.urls
