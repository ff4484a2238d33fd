from goldstd.golds import views
from goldstd.web.access import pages_in

study_pages = pages_in(views)
api_root = views.route.urls
