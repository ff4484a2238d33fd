from goldstd.golds import api, views
from goldstd.web.access import pages_in

study_pages = pages_in(views)
api_root = api.route.urls
