from django.urls import path

from goldstd.results import api, image_views, views
from goldstd.web.access import pages_in, study_view

study_pages = [
    *pages_in(views, image_views),
    path("results/<slug:section>/", study_view(views.dashboard), name="results"),
]
api_root = api.route.urls
