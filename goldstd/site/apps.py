from importlib import import_module

from django.apps import AppConfig


class GoldstdConfig(AppConfig):
    name = "goldstd"

    def ready(self) -> None:
        # Importing these makes our Celery app the current one, and registers the system checks.
        import_module("goldstd.site.celery")
        import_module("goldstd.site.checks")
