from django.urls import path

from goldstd.runs import api, endpoints, import_pages, views
from goldstd.web.access import pages_in

pages = [path("endpoints/", endpoints.page, name="endpoints")]
study_pages = pages_in(views, import_pages)
api_root = [*api.api.urls, *import_pages.api.urls]
