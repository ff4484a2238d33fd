pages = api_root = study_pages = study_api = []
