from django.urls import path

from goldstd.publish import views
from goldstd.web.access import pages_in

pages = [
    path("shared/<str:code>/", views.shared, name="shared"),
    path("shared/<str:code>/<path:page>", views.shared),
    path("import-bundle/", views.import_bundle, name="import-bundle"),
    path("import-bundle/<int:pk>/", views.restoring, name="restoring"),
]
study_pages = pages_in(views)
_apis = (views.version_api, views.share_api, views.export_api, views.bundle_api)
api_root = [url for api in _apis for url in api.urls]
