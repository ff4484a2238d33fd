"""A release's `data` folder, and its description in MLCommons' Croissant 1.0."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from goldstd.core.errors import Conflict
from goldstd.jobs.execution import Progress
from goldstd.publish.exports import files
from goldstd.publish.exports.images import input_record
from goldstd.publish.releases import reading
from goldstd.publish.releases.datasheet import Datasheet, bibtex, byline, sites_of, summary
from goldstd.publish.releases.details import Author
from goldstd.publish.releases.public_copy import TEXTS, PublicCopy, Released
from goldstd.publish.version_file import Frozen

GOLD_COLUMNS = "item split gold keyword votes correct gold_rule simulated spelling"
RUN_COLUMNS = "item system caption rank keyword run learnt_from"
JUDGE_COLUMNS = "item split keyword model_ticked model"


def write_data(public: PublicCopy, folder: Path, progress: Progress) -> None:
    for done, each in enumerate(public.items):
        progress("Copying the images", done, len(public.items))
        if each.picture:
            _copy_picture(public, each, folder)
    files.write_json_lines(folder / reading.ITEMS, (_item(public, each) for each in public.items))
    if public.version.material:
        for mode in {"seen", *map(reading.caption_mode, public.sizes)}:
            inputs = [_input(each, mode) for each in public.items]
            files.write_json_lines(folder / reading.INPUTS[mode], inputs)
    files.write_csv(folder / reading.GOLDS, GOLD_COLUMNS.split(), _gold_rows(public.frozen))
    files.write_csv(folder / reading.RUNS, RUN_COLUMNS.split(), _run_rows(public.frozen))
    files.write_csv(folder / reading.EDITS, ("keyword", "counts_as"), public.frozen.merged.items())
    if judge := public.frozen.judge:
        entries = public.frozen.items
        ticks = ((e, word, fits) for e in entries for word, fits in e.judge_fits.items())
        rows = ([e.item, e.split, word, files.as_json(fits), judge] for e, word, fits in ticks)
        files.write_csv(folder / reading.JUDGE, JUDGE_COLUMNS.split(), rows)


def _item(public: PublicCopy, each: Released) -> dict[str, Any]:
    item, golds = each.item, each.record.golds
    return {
        "id": item.key,
        "input_id": item.key,
        "split": item.split,
        "image": each.picture and f"images/{each.picture}",
        "original_sha256": each.record.entry.image_sha256,
        **{name: getattr(item, name) if each.has_texts else None for name in TEXTS},
        **files.fields_in(item, files.ATTRIBUTION),
        "fields": {name: item.extra.get(name) for name in public.details.fields},
        **{f"gold_{g}": list(golds[g].keywords) if g in golds else None for g in public.sizes},
        "simulated": public.frozen.simulated,
    }


def _input(each: Released, mode: str) -> dict[str, Any]:
    record = input_record(each.item, withhold=mode == "withheld")
    if not each.picture:
        del record["image"]
    left_out = () if each.has_texts else (*TEXTS, "paragraphs_before_image")
    return {name: value for name, value in record.items() if name not in left_out}


def _copy_picture(public: PublicCopy, each: Released, folder: Path) -> None:
    """Not the original, whose metadata may hold the caption, or name the photographer's home."""
    study = public.version.study
    for table in (study.items.only("study", "shown_image", "thumbnail"), study.former_pictures):
        for kept in table.filter(image_sha256=each.item.image_sha256).order_by("pk")[:1]:
            with suppress(FileNotFoundError):  # Its item has just been removed.
                files.copy(kept.shown_image.path, folder / f"data/images/{each.picture}")
                return files.copy(kept.thumbnail.path, folder / f"thumbnails/{each.picture}")
    raise Conflict(
        f"The stored picture of “{each.item.key}” is missing. Restore it from a backup, or leave "
        "out the images."
    )


def _gold_rows(frozen: Frozen) -> Iterator[list[Any]]:
    """Every word that anyone gave or was shown."""
    for record in frozen.records.values():
        for gold, entry in record.golds.items():
            votes, about = entry.votes, [frozen.golds[gold].rule, files.as_json(frozen.simulated)]
            for word in dict.fromkeys([*votes, *(entry.judged or ())]):
                verdict = [votes.get(word, 0), files.as_json(word in entry.keywords)]
                yield [entry.item, entry.split, gold, word, *verdict, *about, frozen.spelt(word)]


def _run_rows(frozen: Frozen) -> Iterator[list[Any]]:
    for entry in frozen.items:
        for label, words in entry.runs.items():
            run = frozen.runs[label]
            # An item that got no words has a row too, which tells it from one not covered.
            for rank, word in enumerate(words or [""], start=1):
                yield [entry.item, run.system, run.caption, rank, word, label, run.learnt_from]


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
    "spelling": "The keyword as it is shown.",
    "votes": "How many people gave it. 0 for a word that was shown, and never ticked.",
    "correct": "Whether the gold rule keeps it.",
    "gold_rule": "How votes become the gold.",
    "simulated": "Whether a program made the answers.",
    "system": "The system's name.",
    "rank": "1 is the system's best word.",
    "run": "The run's label.",
    "learnt_from": "The gold that the system was taught on, if any.",
    "model_ticked": "Whether a model, and no person, found that the word fits. It is in no gold.",
    "model": "The model that judged.",
}
_TYPES = {"votes": "Integer", "rank": "Integer"}
_TYPES |= dict.fromkeys(["correct", "simulated", "model_ticked"], "Boolean")
_ITEM_COLUMNS = "id split image title text caption alt licence credit source_url simulated"
_PERSONAL = (
    "It holds no participant's name, id or single answer: only keywords with their counts of "
    "votes. The images and texts may show or name people."
)


def croissant(public: PublicCopy, sheet: Datasheet, folder: Path) -> dict[str, Any]:
    """Once the data files are written, since it gives their checksums."""
    head, details = public.frozen, public.details
    golds = {f"gold_{g}": f"The gold, if it has one: {public.made_of(g)}." for g in public.sizes}
    tables = {
        reading.ITEMS: _described(_ITEM_COLUMNS, "The image's caption.") | golds,
        reading.GOLDS: _described(GOLD_COLUMNS, ""),
    }
    if head.runs:
        tables[reading.RUNS] = _described(RUN_COLUMNS, "seen or withheld.")
    if head.judge:
        tables[reading.JUDGE] = _described(JUDGE_COLUMNS, "")
    dates = [d for task in public.methods["tasks"].values() for d in task["dates"]]
    sites = [{"@id": f"https://{site}/"} for site in sorted(sites_of(public)) if site]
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
        "inLanguage": head.language.tag,
        "rai:dataCollection": sheet.on("Size", "Sources", "Licences of the items"),
        "rai:dataCollectionTimeFrame": dates and [min(dates), max(dates)],
        "rai:dataCollectionMissingData": sheet.on("Left out of this release"),
        "rai:dataAnnotationProtocol": sheet.on(
            "Gold standards", "Instructions", "Consent", "Pay", "Checks", "Exclusions"
        ),
        "rai:dataAnnotationAnalysis": sheet.on("Agreement"),
        "rai:dataManipulationProtocol": sheet.on("Edits"),
        "rai:dataPreprocessingProtocol": sheet.on("Language"),
        "rai:annotatorDemographics": sheet.on("Who answered"),
        "rai:annotationsPerItem": any(head.golds[gold].rule for gold in public.sizes)
        and f"{head.people_per_item} answers for each image and task",
        "rai:dataUseCases": sheet.on("Purpose"),
        "rai:dataLimitations": sheet.on("Limitations"),
        "rai:dataBiases": sheet.on("Biases"),
        "rai:dataSocialImpact": sheet.on("Social impact"),
        "prov:wasDerivedFrom": sites or sheet.on("Sources"),
        "prov:wasGeneratedBy": {
            "@type": "prov:Activity",
            "description": sheet.on("Gold standards", "Who answered"),
        },
        "rai:personalSensitiveInformation": _PERSONAL,
        "rai:dataReleaseMaintenancePlan": f"It never changes. Contact: {sheet.on('Contact')}",
        "distribution": [_file(folder, name) for name in tables],
        "recordSet": [_records(name, columns) for name, columns in tables.items()],
    }
    given = {name: value for name, value in fields.items() if value}
    return given | {"rai:hasSyntheticData": head.simulated}


def _described(columns: str, caption: str) -> dict[str, str]:
    return {column: _COLUMNS.get(column, caption) for column in columns.split()}


def _file(folder: Path, name: str) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": name,
        "name": name,
        "contentUrl": name,
        "encodingFormat": "text/csv" if name.endswith(".csv") else "application/jsonlines",
        "sha256": files.sha256_of(folder / name),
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
            "repeated": column in [f"gold_{gold}" for gold in files.GOLDS],
            "source": {"fileObject": {"@id": file}, "extract": {"column": column}},
        }
        for column, description in columns.items()
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}
