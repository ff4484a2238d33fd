from goldstd.access import pages_in
from goldstd.runs import api, model_views, views

study_pages = pages_in(views, model_views)
api_root = api.api.urls
