"""The registry. A new system is a module that defines `SYSTEM`, and its name in `NAMES`."""

from importlib import import_module

from annotator.systems.base import System

NAMES = (
    *("sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf"),  # Leong & Mihalcea 2009
    *("lavrenko03", "extmodel"),  # Feng & Lapata 2008
    *("tf", "prior", "fusion", "siglip", "fusion-vision", "vlm"),
)


def get_system(name: str) -> System:
    if name not in NAMES:
        raise LookupError(f"There is no system called “{name}”. Choose from: {', '.join(NAMES)}.")
    system: System = import_module(f"{__name__}.{name.replace('-', '_')}").SYSTEM
    return system
