study_pages = study_api = []
