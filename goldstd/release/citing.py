"""How a release is cited: in a sentence, in BibTeX, and in the Citation File Format 1.2."""

from typing import Any

import yaml
from django.utils.text import slugify

from goldstd.release.contents import PublicCopy
from goldstd.results.render.latex import escape
from goldstd.wording import counted, listed


def summary(public: PublicCopy) -> str:
    images = counted(len(public.items), "image")
    told = [f"A benchmark for image keywords, with {images}.", public.details.purpose]
    if public.frozen.simulated:
        told.append("Its answers are simulated: no person gave them.")
    return " ".join(" ".join(told).split())


def byline(public: PublicCopy) -> str:
    unnamed = "Anonymous" if public.details.anonymous else "Authors not stated"
    return listed(public.details.named) or unnamed


def bibtex(public: PublicCopy) -> str:
    head, details = public.frozen, public.details
    authors = [
        f"{escape(a.family)}, {escape(a.given)}" if a.given else f"{{{escape(a.family)}}}"
        for a in details.named
    ]
    fields = {
        "author": " and ".join(authors) or f"{{{byline(public)}}}",
        "title": f"{{{escape(public.frozen.title)}}}",
        "year": head.frozen.year,
        "note": escape(
            f"Version {head.version}" + (", simulated answers" if head.simulated else "")
        ),
        "doi": details.doi,
        "url": details.url,
    }
    lines = "".join(f",\n  {name} = {{{value}}}" for name, value in fields.items() if value)
    return f"@misc{{{slugify(f'{head.study} {head.version}') or 'benchmark'}{lines}\n}}"


def citation_file(public: PublicCopy) -> str:
    head, details = public.frozen, public.details
    authors = [
        {"family-names": a.family, "given-names": a.given} if a.given else {"name": a.family}
        for a in details.named
    ]
    # The format's list of licences is older than this one.
    spdx = None if details.spdx == "CDLA-Permissive-2.0" else details.spdx
    fields: dict[str, Any] = {
        "cff-version": "1.2.0",
        "message": "If you use this data set, please cite it as below.",
        "type": "dataset",
        "title": public.frozen.title,
        "authors": authors or [{"name": byline(public)}],
        "version": head.version,
        "date-released": head.frozen.date().isoformat(),
        "abstract": summary(public),
        "license": spdx,
        "license-url": None if spdx else details.licence_url,
        "doi": details.doi,
        "url": details.url,
    }
    given = {name: value for name, value in fields.items() if value}
    return yaml.safe_dump(given, allow_unicode=True, sort_keys=False, width=100)
