from goldstd.access import pages_in
from goldstd.exchange import publishing_urls, views

pages = getattr(publishing_urls, "pages", [])
api_root = [*publishing_urls.api_root, *views.api.urls]
study_pages = [*publishing_urls.study_pages, *pages_in(views)]
study_api = getattr(publishing_urls, "study_api", [])
