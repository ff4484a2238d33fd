from django.urls import path

from goldstd.publish import api, views
from goldstd.web.access import pages_in

pages = [
    path("shared/<str:code>/", views.shared, name="shared"),
    path("shared/<str:code>/<path:page>", views.shared),
    path("import-bundle/", views.import_bundle, name="import-bundle"),
    path("import-bundle/<int:pk>/", views.restoring, name="restoring"),
]
study_pages = pages_in(views, api)
api_root = [*api.versions.urls, *api.shares.urls, *api.exports.urls, *api.bundles.urls]
