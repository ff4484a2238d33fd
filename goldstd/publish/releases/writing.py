"""Writing a release, with a site that works from disk. The same details give the same bytes."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from django.contrib.staticfiles import finders
from django.core.paginator import Paginator
from django.template.loader import render_to_string

from goldstd import __version__
from goldstd.core.wording import counted, listed, plural
from goldstd.jobs.execution import Progress
from goldstd.models import Gold
from goldstd.publish.exports import files
from goldstd.publish.releases import datasheet, reading
from goldstd.publish.releases.data import croissant, write_data
from goldstd.publish.releases.datasheet import Datasheet, byline, left_out
from goldstd.publish.releases.public_copy import TEXTS, PublicCopy, Released
from goldstd.publish.scoring import summary_of
from goldstd.publish.version_file import STRUCK_OUT, Frozen, Record
from goldstd.reports.choices import PEOPLES_GOLDS, Summarising
from goldstd.reports.comparison import gold_row, page_text, system_row, words_table
from goldstd.reports.render import output
from goldstd.reports.render.exhibits import percent, summary_charts
from goldstd.reports.render.scores import judged_cell
from goldstd.reports.render.summary import summary_files, summary_table
from goldstd.reports.render.wording import scope
from goldstd.reports.types import Report
from goldstd.reports.verdict import Summary
from goldstd.reports.voting import ItemGold, LeftOut, Rule
from goldstd.results.showing import section_context, summary_context
from goldstd.results.tasks import draw, svgs_of

PER_PAGE = 60
KEYWORDS_ON_A_CARD = 5
_STATIC = ("site.css", "results.css", "compare.css", "release.css", "icon.svg")
_FILES = {
    reading.INPUTS["seen"]: "all that a system may see of each item",
    reading.INPUTS["withheld"]: "the same without captions, for the caption gold",
    reading.ITEMS: "each item with its licence, credit and golds",
    reading.GOLDS: "each keyword with its votes, and the gold rule",
    reading.RUNS: "the ranked keywords of the systems here",
    reading.JUDGE: "a model's ticks, which no person gave and no gold counts",
    reading.EDITS: "keywords that were merged into others",
    reading.VERSION: "the frozen version, from which scores are worked out",
    "croissant.json": "a description for data set tools",
    "CITATION.cff": "how to cite it",
    reading.CHECKSUMS: "the checksum of every file",
}


class Site:
    def __init__(self, public: PublicCopy, folder: Path) -> None:
        self.public, self.folder, self.sheet = public, folder, Datasheet(public)
        self.gold = next(iter(public.frozen.reports or public.sizes))
        """The one that the pages lead with. People's come first."""
        self.split = public.version.summary["split"]
        self.command = "goldstd score . my-run.csv"
        if not self.summary:
            self.command += f" --gold {self.gold}"
        if self.split != "test":
            self.command += f" --split {self.split}"

    @property
    def listing(self) -> dict[str, str]:
        optional = [*reading.INPUTS.values(), reading.JUDGE]
        absent = [name for name in optional if not (self.folder / name).exists()]
        return {name: holds for name, holds in _FILES.items() if name not in absent}

    @cached_property
    def summary(self) -> Summary | None:
        """It needs people's answers and the runs' words, which format 1 does not hold."""
        frozen = self.public.frozen
        if frozen.format == 1 or frozen.reports.keys().isdisjoint(PEOPLES_GOLDS):
            return None
        return summary_of(frozen, Summarising(self.split))

    def write(self, progress: Progress) -> None:
        public, folder, sheet = self.public, self.folder, self.sheet
        write_data(public, folder, progress)
        (folder / reading.VERSION).write_bytes(public.file)
        for name in _STATIC:
            files.copy(str(finders.find(name)), folder / "static" / name)
        reports = self.public.frozen.reports
        for done, report in enumerate(reports.values()):
            progress("Drawing the results", done, len(reports))
            self._write_results(report)
        for name, content in (summary_files(self.summary) if self.summary else {}).items():
            (folder / "results" / name).write_bytes(content)
        self._write_images(progress)
        self._page("datasheet.html", "datasheet", sheet=self.sheet)
        self.write_index()
        about = {
            "format": reading.FORMAT,
            "made_with": f"goldstd {__version__}",
            "version_sha256": files.sha256_of(folder / reading.VERSION),
            "simulated": public.frozen.simulated,
            "language": public.frozen.language.tag,
            "normaliser": public.frozen.language.version,
            "details": asdict(public.details),
            "not_stated": sheet.missing,
        }
        files.write_json(folder / reading.ABOUT, about)
        files.write_json(folder / "croissant.json", croissant(public, sheet, folder))
        texts = {
            "CITATION.cff": datasheet.citation_file(public),
            "README.md": self._readme(),
            ".nojekyll": "",
            # Or Git would change line ends, and with them the checksums.
            ".gitattributes": "* -text\n",
        }
        for name, text in texts.items():
            files.write_text(folder / name, text)
        progress("Working out the checksums", 0, 0)
        files.write_checksums(folder, "release")

    def warnings(self) -> Iterator[str]:
        public, sheet = self.public, self.sheet
        if not public.version.material:
            yield f"Left out: {''.join(left_out(public))}"
        passed_on = [e.item for e in public.items if e.picture or (e.has_texts and e.any_text)]
        if bare := sum(not item.licence.strip() for item in passed_on):
            yield (
                f"{counted(bare, 'item')} in it {plural(bare, 'has', 'have')} no licence. Check "
                "that you may pass on their images and texts, or leave those out."
            )
        if renamed := [f"{name} is {alias}" for name, alias in public.aliases.items()]:
            yield f"For blind review, {listed(renamed)}."
        if held := public.held_back:
            yield f"It leaves out {counted(held, 'image')} that you held back."
        if public.details.licence and not public.details.licence_url:
            yield (
                "The citation file gives no licence, because it takes only a standard name, "
                "such as CC BY 4.0, or a web address."
            )
        if sheet.missing:
            yield f"The datasheet lists as not stated: {'; '.join(sheet.missing)}."

    def write_index(self, download: str = "") -> None:
        """`download` names a zip of it all, where one is served beside it."""
        public, compared = self.public, {}
        if self.summary:
            compared = summary_context(self.summary, public.frozen.spelt)
            compared["chart"] = svgs_of(summary_charts(self.summary)).get("summary")
        self._page(
            "index.html",
            "index",
            site=self,
            download=download,
            details=public.details,
            byline=byline(public),
            bibtex=datasheet.bibtex(public),
            images=len(public.items),
            left_out=list(left_out(public)),
            **compared,
            boards=[_leaderboard(public, report) for report in public.frozen.reports.values()],
        )

    def _readme(self) -> str:
        """The datasheet again, for a repository's front page."""
        public, head = self.public, self.public.frozen
        parts = [
            f"# {files.plain(public.frozen.title)}",
            files.plain(f"{byline(public)}. Version {head.version}, of {head.frozen.date()}."),
            files.SIMULATED if head.simulated else "",
            files.plain(datasheet.summary(public)),
            *(_in_markdown(self.summary) if self.summary else ()),
            "Open `index.html` for the leaderboard and every image. To score a system, write its "
            "keywords as a table of `item,rank,keyword`, install goldstd, and run this here:",
            f"    {self.command}",
            files.table(["file", "holds"], self.listing.items()),
        ]
        for heading, entries in self.sheet.sections.items():
            parts.append(f"## {heading}")
            for entry in entries:
                parts += [f"### {entry.title}", *map(files.plain, entry.paragraphs)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def _write_results(self, report: Report) -> None:
        folder = self.folder / "results" / report.gold
        folder.mkdir(parents=True)
        for name, write in output.files(report, draw).items():
            if not name.endswith(".pdf"):
                (folder / name).write_bytes(write())
        sections = _sections(report)
        for slug, title in sections.items():
            svgs = svgs_of(output.charts_of(report, slug))
            self._page(
                f"results/{report.gold}/{slug}.html",
                "results",
                **section_context(report, slug, svgs),
                heading=title,
                sections=list(sections.items()),
                golds=[Gold(gold) for gold in self.public.frozen.reports],
                download_base="",
                no_pdf=True,
            )

    def _write_images(self, progress: Progress) -> None:
        scored_first = sorted(self.public.items, key=lambda each: each.item.split != self.split)
        cards = []
        for number, each in enumerate(scored_first, start=1):
            progress("Writing each image's page", number, len(scored_first))
            item, golds = each.item, each.record.golds
            gold = self.gold if self.gold in golds else next(iter(golds), self.gold)
            name = item.title if each.has_texts and item.title else item.key
            card = {"name": name, "picture": each.picture, "number": number}
            keywords = list(golds[gold].keywords)[:KEYWORDS_ON_A_CARD] if golds else []
            spelt = list(map(self.public.frozen.spelt, keywords))
            cards.append(card | {"split": item.split, "keywords": spelt})
            self._page(
                f"images/{number}.html",
                "image",
                **card,
                **_comparison(self.public, each, gold),
                of=len(scored_first),
                gallery_page=(number - 1) // PER_PAGE + 1,
            )
        for page in Paginator(cards, PER_PAGE):
            self._page(f"images/page-{page.number}.html", "gallery", page=page)

    def _page(self, name: str, template: str, /, **context: Any) -> None:
        shared = {
            "root": "../" * name.count("/"),
            "tab": template,
            "title": self.public.frozen.title,
            "head": self.public.frozen,
            "first_results": self.gold if self.public.frozen.reports else None,
        }
        page = render_to_string(f"release/site/{template}.html", shared | context)
        files.write_text(self.folder / name, page)


def _in_markdown(found: Summary) -> Iterator[str]:
    yield files.plain(found.verdict)
    if table := summary_table(found):
        table = table.for_print()
        rows = [[cell.text for cell in row] for row in table.rows]
        yield files.table([column.full_heading for column in table.columns], rows)
        yield files.plain(" ".join([table.scope, *table.footnotes]))


def _comparison(public: PublicCopy, each: Released, gold: str) -> dict[str, Any]:
    """As the app's own page for an image has it."""
    frozen, record, k = public.frozen, each.record, public.frozen.cutoffs[0]
    edits = frozen.merged | dict.fromkeys(f"{STRUCK_OUT}{rank}" for rank in range(1, k + 1))
    golds = {name: _item_gold(frozen, record, name) for name in public.sizes}
    runs = {label: frozen.runs[label] for label in frozen.golds[gold].runs}
    row = partial(system_row, golds=golds, gold=gold, k=k, edits=edits, language=frozen.language)
    systems = [
        row(run.system, run.name, label, record.entry.runs.get(label), fits=record.entry.judge_fits)
        for label, run in runs.items()
    ]
    rows = []
    for name in golds:
        its = gold_row(name, golds[name], Rule.parse(frozen.golds[name].rule or "union"))
        rows.append(replace(its, people=record.golds[name].people if name in record.golds else 0))
    context = words_table(systems, rows, gold, k, frozen.spelt)
    for system in context["systems"]:
        for word in system["words"]:
            if word["counts_as"] is None:
                word["word"] = "word"
    shown = "key split width height credit licence source_url"
    item = files.fields_in(each.item, " ".join([shown, *TEXTS]) if each.has_texts else shown)
    hidden: dict[str, Any] = {} if each.has_texts else {"before": [], "after": []}
    return context | page_text(each.item) | hidden | {"item": item}


def _item_gold(frozen: Frozen, record: Record, name: str) -> ItemGold:
    key, split = record.entry.item, record.entry.split
    if not (entry := record.golds.get(name)):
        return ItemGold(0, key, split, LeftOut(record.entry.left_out.get(name, "unanswered")))
    judged = None if entry.judged is None else frozenset(entry.judged)
    gold = ItemGold(0, key, split, full=True, keywords=entry.keywords, votes=entry.votes)
    return replace(gold, judged=judged, rejected=frozen.rejected(entry))


def _sections(report: Report) -> dict[str, str]:
    """Those that have something to show."""
    return {
        slug: title
        for slug, title in output.SECTIONS.items()
        if slug == "scores" or (slug != "publish" and any(output.exhibits(report, slug)))
    }


def _leaderboard(public: PublicCopy, report: Report) -> dict[str, Any]:
    k = report.cutoffs[0]
    scores = [score for score in report.scores if score.k == k]
    scores.sort(key=lambda s: (s.system in report.unranked, -(s.f or 0)))
    ranked = [score for score in scores if score.system not in report.unranked]
    points = {s.system: (s.f or 0, *(s.intervals.f or ())) for s in scores}
    top = max(map(max, points.values()), default=0) or 1
    rows = [
        {
            "name": report.labels[score.system],
            "place": score in ranked and 1 + sum((s.f or 0) > (score.f or 0) for s in ranked),
            "figures": [percent(value).text for value in (score.precision, score.recall)],
            "f": percent(score.f).text,
            "interval": " to ".join(percent(end).text for end in score.intervals.f or ()),
            "drawn": [f"{3 + 94 * x / top:.1f}%" for x in points[score.system]],
            "judged": judged_cell(score).text,
            "images": score.items,
        }
        for score in scores
    ]
    return {
        "report": report,
        "made_of": public.made_of(report.gold),
        "k": k,
        "scope": scope(report),
        "rows": rows,
        "is_partial": any(score.items != report.items for score in scores),
        "sections": list(_sections(report).items()),
    }
