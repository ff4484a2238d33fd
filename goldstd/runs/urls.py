from goldstd.access import pages_in
from goldstd.runs import api, views

study_pages = pages_in(views)
api_root = api.api.urls
