from django.urls import path

from goldstd.access import pages_in
from goldstd.exchange import publishing_views as export_views
from goldstd.release import api
from goldstd.release import views as release_views
from goldstd.results.versions import views as version_views

pages = [
    path("shared/<str:code>/", release_views.shared, name="shared"),
    path("shared/<str:code>/<path:page>", release_views.shared),
    path("import-bundle/", export_views.import_bundle, name="import-bundle"),
    path("import-bundle/<int:pk>/", export_views.restoring, name="restoring"),
]
study_pages = pages_in(version_views, release_views, export_views)
api_root = [*api.versions.urls, *api.shares.urls, *api.exports.urls, *api.bundles.urls]
