from django.urls import path

from goldstd.access import pages_in
from goldstd.items import api, views

study_pages = [
    *pages_in(views),
    path("items/<int:pk>/image.jpg", views.image, {"copy": "shown_image"}, name="item-image"),
    path("items/<int:pk>/small.jpg", views.image, {"copy": "thumbnail"}, name="item-thumbnail"),
]
api_root = api.api.urls
