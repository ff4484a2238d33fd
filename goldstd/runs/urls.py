from goldstd.runs import api, import_pages, views
from goldstd.web.access import pages_in

study_pages = pages_in(views, import_pages)
api_root = [*api.api.urls, *import_pages.api.urls]
