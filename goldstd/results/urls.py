from django.urls import path

from goldstd.access import pages_in, study_view
from goldstd.results import api, image_views, views

study_pages = [
    *pages_in(views, image_views),
    path("results/<slug:section>/", study_view(views.dashboard), name="results"),
]
api_root = api.route.urls
