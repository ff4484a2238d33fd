"""A command that needs no home, settings or database."""

from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, get_type_hints

from django.core.management.base import BaseCommand, CommandError

from goldstd import __version__
from goldstd.core.errors import Refusal
from goldstd.core.options import action_of, add_flags, filled


class PlainCommand(BaseCommand):
    """Turns a refusal into a message and exit status 1.

    As with a route, the signature of `run` is its arguments: `study`, a dataclass of options that
    is `given`, and keyword-only further options. Where that will not do, override as in Django.
    """

    run: Callable[..., None]
    hints: dict[str, str] = {}
    """For advice in a refusal, which the browser shows too, how to follow it here."""
    # The checks import every view, which only `serve` needs.
    requires_system_checks: Any = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback"),
        *("--no-color", "--force-color"),
    }

    def get_version(self) -> str:
        return __version__

    def add_arguments(self, parser: ArgumentParser) -> None:
        hints = get_type_hints(self.run)
        if "study" in hints:
            parser.add_argument("study")
        for action in filter(None, [hints.get("given"), action_of(self.run)]):
            add_flags(parser, action)

    def handle(self, *args: Any, **options: Any) -> None:
        arguments = [options["study"]] if "study" in options else []
        if action := get_type_hints(self.run).get("given"):
            arguments.append(filled(action, options))
        self.run(*arguments, **vars(filled(action_of(self.run), options)))

    def execute(self, *args: Any, **options: Any) -> Any:
        self.stderr.style_func = None  # Progress and warnings are not errors, so not red.
        try:
            with self.prepared():
                return super().execute(*args, **options)
        except Refusal as refusal:
            hints = [hint for advice, hint in self.hints.items() if advice in str(refusal)]
            raise CommandError(" ".join([str(refusal), *hints])) from None
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise CommandError(f"{where}{error.strerror or error}") from None

    def tell(self, *lines: str | None) -> None:
        """Warnings and advice, apart from the output. Empty ones are left out."""
        for line in filter(None, lines):
            self.stderr.write(line)

    @contextmanager
    def prepared(self) -> Iterator[None]:
        yield
