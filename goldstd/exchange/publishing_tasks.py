from goldstd.exchange import publishing_jobs  # noqa: F401
