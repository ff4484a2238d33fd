from django.urls import path

from goldstd.access import pages_in, study_view
from goldstd.results import api, image_views, views
from goldstd.results.versions import urls as versions

study_pages = [
    *pages_in(views, image_views),
    path("results/<slug:section>/", study_view(views.dashboard), name="results"),
    *versions.study_pages,
]
study_api = versions.study_api
api_root = api.route.urls
