"""A release described for others: in a sentence, in BibTeX, in CFF 1.2 and in Croissant 1.0."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import yaml
from django.utils.text import slugify

from goldstd.core.wording import counted, listed
from goldstd.publish.exports.files import GOLDS, sha256_of
from goldstd.publish.releases import reading
from goldstd.publish.releases.data import GOLD_COLUMNS, RUN_COLUMNS
from goldstd.publish.releases.datasheet import Datasheet, sites_of
from goldstd.publish.releases.details import Author
from goldstd.publish.releases.public_copy import PublicCopy
from goldstd.reports.render.formats import escape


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


_TERMS = (
    "citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset "
    "jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate "
    "separator source subField transform equivalentProperty"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "prov": "http://www.w3.org/ns/prov#",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_COLUMNS = {
    "id": "The item's id.",
    "item": "The item's id.",
    "split": "train, dev or test.",
    "image": "The image's file, from the data folder.",
    "title": "The title of the image's page.",
    "text": "The text of the image's page.",
    "alt": "The image's alt text. It is a gold, so no system may see it.",
    "licence": "The item's own licence.",
    "credit": "Whom to credit for the item.",
    "source_url": "Where the item came from.",
    "gold": "intuition, context, caption or alt.",
    "keyword": "In normal form.",
    "votes": "How many people gave it. 0 for a word that was shown, and never ticked.",
    "correct": "Whether the gold rule keeps it.",
    "gold_rule": "How votes become the gold.",
    "simulated": "Whether a program made the answers.",
    "system": "The system's name.",
    "rank": "1 is the system's best word.",
    "run": "The run's label.",
    "learnt_from": "The gold that the system was taught on, if any.",
}
_TYPES = {"votes": "Integer", "rank": "Integer", "correct": "Boolean", "simulated": "Boolean"}
_LISTS = [f"gold_{gold}" for gold in GOLDS]
_ITEM_COLUMNS = "id split image title text caption alt licence credit source_url simulated"
_PERSONAL = (
    "It holds no participant's name, id or single answer: only keywords with their counts of "
    "votes. The images and texts may show or name people."
)


def croissant(public: PublicCopy, sheet: Datasheet, folder: Path) -> dict[str, Any]:
    """Once the data files are written, since it gives their checksums."""
    head, details = public.frozen, public.details
    golds = {
        f"gold_{gold}": f"The gold, if it has one: {public.made_of(gold)}." for gold in public.sizes
    }
    tables = {
        reading.ITEMS: _described(_ITEM_COLUMNS.split(), "The image's caption.") | golds,
        reading.GOLDS: _described(GOLD_COLUMNS, ""),
        reading.RUNS: _described(RUN_COLUMNS, "seen or withheld."),
    }
    if not head.runs:
        del tables[reading.RUNS]
    dates = [d for task in public.methods["tasks"].values() for d in task["dates"]]
    fields = {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": [f"http://mlcommons.org/croissant/{spec}" for spec in ("1.0", "RAI/1.0")],
        "name": public.frozen.title,
        "description": summary(public),
        "version": head.version,
        "datePublished": head.frozen.date().isoformat(),
        # The specification requires these three.
        "creator": [
            {"@type": "sc:Person" if author.given else "sc:Organization", "name": str(author)}
            for author in details.named or [Author(byline(public), "")]
        ],
        "license": details.licence_url
        or {"@type": "sc:CreativeWork", "name": details.licence or "Not stated"},
        "url": details.url or "index.html",
        "citeAs": bibtex(public),
        "inLanguage": "en",
        "rai:dataCollection": sheet.on("Size", "Sources", "Licences of the items"),
        "rai:dataCollectionTimeFrame": dates and [min(dates), max(dates)],
        "rai:dataCollectionMissingData": sheet.on("Left out of this release"),
        "rai:dataAnnotationProtocol": sheet.on(
            "Gold standards", "Instructions", "Consent", "Pay", "Checks", "Exclusions"
        ),
        "rai:dataAnnotationAnalysis": sheet.on("Agreement"),
        "rai:dataManipulationProtocol": sheet.on("Edits"),
        "rai:dataPreprocessingProtocol": "Keywords are normalised for case, spacing and number.",
        "rai:annotatorDemographics": sheet.on("Who answered"),
        "rai:annotationsPerItem": any(head.golds[gold].rule for gold in public.sizes)
        and f"{head.people_per_item} answers for each image and task",
        "rai:dataUseCases": sheet.on("Purpose"),
        "rai:dataLimitations": sheet.on("Limitations"),
        "rai:dataBiases": sheet.on("Biases"),
        "rai:dataSocialImpact": sheet.on("Social impact"),
        "rai:hasSyntheticData": head.simulated,
        "prov:wasDerivedFrom": [
            {"@id": f"https://{site}/"} for site in sorted(sites_of(public)) if site
        ]
        or sheet.on("Sources"),
        "prov:wasGeneratedBy": {
            "@type": "prov:Activity",
            "description": sheet.on("Gold standards", "Who answered"),
        },
        "rai:personalSensitiveInformation": _PERSONAL,
        "rai:dataReleaseMaintenancePlan": f"It never changes. Contact: {sheet.on('Contact')}",
        "distribution": [_file(folder, name) for name in tables],
        "recordSet": [_records(name, columns) for name, columns in tables.items()],
    }
    return {
        name: value for name, value in fields.items() if value or name == "rai:hasSyntheticData"
    }


def _described(columns: Iterable[str], caption: str) -> dict[str, str]:
    return {column: _COLUMNS.get(column, caption) for column in columns}


def _file(folder: Path, name: str) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": name,
        "name": name,
        "contentUrl": name,
        "encodingFormat": "text/csv" if name.endswith(".csv") else "application/jsonlines",
        "sha256": sha256_of(folder / name),
    }


def _records(file: str, columns: dict[str, str]) -> dict[str, Any]:
    name = Path(file).stem
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{column}",
            "name": column,
            "description": description,
            "dataType": f"sc:{_TYPES.get(column, 'Text')}",
            "repeated": column in _LISTS,
            "source": {"fileObject": {"@id": file}, "extract": {"column": column}},
        }
        for column, description in columns.items()
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}
