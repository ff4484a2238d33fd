from goldstd.access import pages_in
from goldstd.exchange import views

api_root = views.api.urls
study_pages = pages_in(views)
