from goldstd.access import pages_in
from goldstd.golds import api, views

study_pages = pages_in(views)
api_root = api.route.urls
