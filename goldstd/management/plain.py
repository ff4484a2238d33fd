"""A command that needs no home, settings or database."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from goldstd import __version__
from goldstd.core.errors import Refusal


class PlainCommand(BaseCommand):
    """Turns a refusal into a message and exit status 1."""

    # The checks import every view, which only `serve` needs.
    requires_system_checks: Any = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }

    def get_version(self) -> str:
        return __version__

    def execute(self, *args: Any, **options: Any) -> Any:
        self.stderr.style_func = None  # Progress and warnings are not errors, so not red.
        try:
            with self.prepared():
                return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise CommandError(f"{where}{error.strerror or error}") from None

    @contextmanager
    def prepared(self) -> Iterator[None]:
        yield
