"""Every command, page and API route, timed on studies of two sizes. The worst waits come first.

    python -m benchmarks.scale MANIFEST PAGES [--items 200 2000] [--keep FOLDER]

MANIFEST lists photos with their texts, as JSON Lines. Once they run out, they are used again,
turned or mirrored. PAGES is a folder of saved web pages. The answers are simulated.

A request's wait includes the jobs that it starts; "again" is a second visit. Of the forms on pages,
only plain buttons are pressed: the others do what an API route does. Routes that could not be timed
are listed at the end. It uses SQLite, and needs Linux.
"""

import argparse
import csv
import json
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

import psutil
import requests
from django.urls import URLResolver, get_resolver
from PIL import Image

from benchmarks.installation import Installation, eventually

BARE = "import django.db.models, django.forms, numpy, PIL.Image"
SYSTEMS = ("sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf")
SEVEN = " ".join(f"--system={name}" for name in SYSTEMS)
EXPORTS = ("csv", "answers", "runs", "json", "inputs", "trec", "imagefolder", "crowd-kit", "bundle")
ANALYSES = ("errors", "head-to-head", "golds", "items")
SECTIONS = ("curves", "significance", "fairness", "publish", "errors", "head-to-head", "golds")
# In a study's order. {given} is the folder of inputs and outputs.
BEFORE_ANSWERS = [
    "import_items s {given}/items.jsonl --annotated=all",
    "split_items s 1:9",
    f"run_systems s {SEVEN}",
    "import_run s mine {given}/run.csv",
    "runs s",
    "plan s --images=20",
    "plan --difference=5",
    "judge s --function={given}/judge.py:fits",
    "open_task s intuition",
    "open_task s context --link=prolific --images=20",
]
AFTER_ANSWERS = [
    "import_answers s {given}/answers.csv",
    "undo_import s 1",
    "undo_import s 1 --redo",
    "evaluate s",
    "plan s --budget=500",
    *(f"evaluate s --gold={gold}" for gold in ("intuition", "context", "caption", "alt")),
    "evaluate s --gold=context --average=word",
    "evaluate s --gold=context --matching=lenient",
    "evaluate s --gold=context --rule=dawid-skene",
    "evaluate s --gold=context --by=book",
    *(f"evaluate s --gold=context --analysis={analysis}" for analysis in ANALYSES),
    "evaluate s --gold=context --out={given}/tables",
    "freeze s v1",
    "release s v1 --out={given}/release",
    "score {given}/release {given}/run.csv --gold=context --name=theirs",
    "share_version s v1",
    *(f"export s --format={name} --out={{given}}/export-{name}" for name in EXPORTS),
    "export s --format=catalogue --out={given}/catalogue.csv",
    "import_bundle {given}/export-bundle --name=copy",
    "import_run s later {given}/later.csv",
    "top_up s",
    "jobs s",
    "backup {given}/backup.zip",
    "import_items saved {pages}",
    "annotate {page}",
    "build_knowledge corpus {given}/items.jsonl",
]

STUDY = "/api/v1/studies/s/"
# Sent first, so that the other routes have rows to show. A path as a value is a file to upload.
BODIES: dict[str, dict[str, Any]] = {
    "POST /api/v1/studies/": {"title": "Another"},
    "POST /api/v1/bundles/": {"file": Path("export-bundle"), "name": "again"},
    f"PATCH {STUDY}": {"title": "Renamed"},
    f"POST {STUDY}consents/": {"text": "I agree to take part."},
    f"POST {STUDY}links/": {"task": "intuition", "kind": "personal"},
    f"PATCH {STUDY}links/{{links}}/": {"name": "Colleagues"},
    f"POST {STUDY}links/{{personal}}/invitations/": {"names": ["Ann", "Bo", "Cy"]},
    f"POST {STUDY}member-links/": {},
    f"POST {STUDY}participants/find/": {"id": "newcomer"},
    f"PUT {STUDY}tasks/intuition/instructions/": {
        "instructions": "Describe the image.",
        "example": "A dog in a park.",
        "question": "What do you describe?",
        "right_answer": "The image",
        "wrong_answers": ["The weather", "The page"],
    },
    f"POST {STUDY}items/imports/": {"files": Path("spare.jpg")},
    f"PATCH {STUDY}items/{{newest_item}}/": {"title": "A spare photo"},
    f"PUT {STUDY}items/{{newest_item}}/image/": {"image": Path("other.jpg")},
    f"POST {STUDY}imports/answers/": {"file": Path("answers.csv")},
    f"POST {STUDY}imports/run/": {"file": Path("run.csv"), "name": "uploaded"},
    f"POST {STUDY}runs/": {"systems": ["tf"]},
    f"PATCH {STUDY}runs/{{runs}}/": {"hidden": True},
    f"POST {STUDY}golds/merge/": {"words": ["woman"], "into": "person"},
    f"POST {STUDY}golds/strike/": {"words": ["photo"]},
    f"PATCH {STUDY}golds/rules/": {"context": "at-least-2"},
    f"POST {STUDY}versions/": {"name": "v2"},
    f"POST {STUDY}versions/v1/shares/": {},
    f"POST {STUDY}versions/v1/releases/": {},
    f"POST {STUDY}exports/": {"format": "csv"},
}
# The query that a GET needs, by a pattern of its address. The first match counts.
QUERIES = {
    r"\?": "",
    "/results/images/": "gold=context&analysis=errors&of=errors&about=lex&kind=missed",
    "/search/": "by=gold:caption&q=person,water",
    "/results/|/images/": "gold=context",
    "/tasks/.*/plan/|/costs/": "images_per_person=20",
    "/plan/": "difference=5",
    "/bonuses/": "per_answer=0.1",
    "/partial-pay/": "reward=1",
    "": "",
}
# Views that a route's address alone does not give.
VIEWS = [
    *(f"/studies/s/results/{section}/" for section in SECTIONS),
    "/studies/s/results/subsets/?gold=context&by=book",
    "/studies/s/results/item/?gold=context&key={key}",
    "/studies/s/images/?gold=context&system=lex&minus=tfidf",
    "/studies/s/images/{images}/?gold=context&system=lex&minus=tfidf",
    "/studies/s/images/search/?by=system:tfidf&q=person,water",
    "/studies/s/golds/keywords/?q=o&order=rarest",
    f"{STUDY}search/?by=system:tfidf&q=person,water",
]
# What fills a part of an address: by the part's name, or else by the part before it.
BY_NAME = {
    "study": "s",
    "task": "intuition",
    "of": "intuition",
    "gold": "context",
    "section": "agreement",
    "step": "consent",
    "label": "lex-1",
    "username": "researcher",
    "page": "index.html",
    "number": "1",
}
BY_PLACE = {"versions": "v1", "files": "scores.csv", "settings": "lex", "people": "5"}
_OURS = "study_id = (SELECT id FROM goldstd_study WHERE name = 's')"
_JOB = "SELECT max(id) FROM goldstd_job WHERE kind ="
ROWS = {
    "key": f"SELECT key FROM goldstd_item WHERE {_OURS} AND split = 'test'",
    "newest_item": f"SELECT max(id) FROM goldstd_item WHERE {_OURS}",
    "items images held-back": f"SELECT min(id) FROM goldstd_item WHERE {_OURS} AND split = 'test'",
    "runs retry rename": f"SELECT max(id) FROM goldstd_run WHERE {_OURS}",
    "links": f"SELECT max(id) FROM goldstd_link WHERE {_OURS} AND kind = 'prolific'",
    "personal": f"SELECT max(id) FROM goldstd_link WHERE {_OURS} AND kind = 'personal'",
    "invite invitations": "SELECT max(id) FROM goldstd_invitation",
    "participants": f"SELECT pseudonym FROM goldstd_participant WHERE {_OURS} ORDER BY id",
    "answers": f"SELECT min(id) FROM goldstd_answerimport WHERE {_OURS}",
    "log edits": f"SELECT max(id) FROM goldstd_goldedit WHERE {_OURS}",
    "member-links": "SELECT max(id) FROM goldstd_signuplink",
    "shares": "SELECT max(id) FROM goldstd_sharelink",
    "shared": "SELECT code FROM goldstd_sharelink",
    "jobs": f"SELECT min(id) FROM goldstd_job WHERE {_OURS}",
    "import imports": f"{_JOB} 'corpus.import' AND {_OURS}",
    "exports": f"{_JOB} 'exchange.export'",
    "bundles import-bundle": f"{_JOB} 'exchange.bundle'",
    "releases": f"{_JOB} 'release.make'",
    "sign-up": "SELECT code FROM goldstd_signuplink",
    "reports hold-back": "SELECT max(id) FROM goldstd_report",
    "assignments answer report": "SELECT max(id) FROM goldstd_assignment",
}
# The first two wait for another's service, and the others would end the visit.
LEFT_OUT = re.compile("/prolific/|/address/|/logout/|/account/tokens/|/members/")
# What a POST with no body does, in an order in which each has something to act on.
BUTTONS = (
    *("close", "open", "pause", "resume", "exclude", "restore", "hold-back", "release"),
    *("undo", "redo", "withdraw", "erase", "revoke"),
)


@dataclass
class Wait:
    seconds: float = 0
    processor_seconds: float = 0
    again: float | None = None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("pages", type=Path)
    parser.add_argument("--items", type=int, nargs="+", default=[200, 2000])
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the homes there")
    options = parser.parse_args()
    waits: dict[int, dict[str, Wait]] = {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        print_start_up(folder / "three", options.manifest)
        for items in sorted(options.items):
            with new_site(folder / str(items)) as site:
                write_inputs(site.folder, options.manifest, items)
                waits[items] = time_commands(site, options.pages)
                visit = Visit(site)
                visit.everything()
                waits[items] |= visit.waits
    print_waits(waits)
    print("\nNot timed:", *visit.missed(), sep="\n  ")


def new_site(folder: Path) -> Installation:
    site = Installation(folder, DATABASE_URL="", CELERY_BROKER_URL="", PROLIFIC_TOKEN="")
    site.run("migrate")
    return site


def print_start_up(folder: Path, manifest: Path) -> None:
    """Medians of five. They take turns, so that a slow spell of the machine hits all alike."""
    with new_site(folder) as site:
        write_inputs(folder, manifest, 3)
        turns = []
        for n in range(5):
            began = time.perf_counter()
            subprocess.run([sys.executable, "-c", BARE], env=site.env, check=True)
            bare = time.perf_counter() - began
            imported = time_command(site, "import_items", f"s{n}", folder / "photos")
            exported = time_command(
                site, "export", f"s{n}", "--format=csv", f"--out={folder}/{n}.csv"
            )
            turns.append((bare, imported.seconds, exported.seconds))
        # The knowledge base is built once for each machine, so it is part of no wait.
        site.run("import_items", "texts", folder / "items.jsonl")
        site.run("run_systems", "texts", *SEVEN.split())
    medians = [median(column) for column in zip(*turns, strict=True)]
    print("| start-up | s | ratio |\n|---|---|---|")
    names = (BARE, "import_items, three photos", "export")
    for name, seconds in zip(names, medians, strict=True):
        print(f"| `{name}` | {seconds:.2f} | {seconds / medians[0]:.1f} |", flush=True)


def print_waits(waits: dict[int, dict[str, Wait]]) -> None:
    headings = [f"s at {items} | CPU | again" for items in waits]
    print("\n| wait |", " | ".join(headings), "|\n|---|" + "---|---|---|" * len(waits))
    largest = waits[max(waits)]
    for name in sorted(largest, key=lambda name: -largest[name].seconds):
        cells = []
        for timed in waits.values():
            wait = timed.get(name)
            figures = (wait.seconds, wait.processor_seconds, wait.again) if wait else [None] * 3
            cells += ["" if figure is None else f"{figure:.2f}" for figure in figures]
        print(f"| `{name}` |", " | ".join(cells), "|")


def write_inputs(folder: Path, manifest: Path, count: int) -> None:
    """A manifest of so many items, two runs, a judge, and two photos to spare."""
    rows = [json.loads(line) for line in manifest.read_text(encoding="utf-8").splitlines()]
    random.Random(0).shuffle(rows)
    (folder / "photos").mkdir()
    names = [*(f"photos/{n}.jpg" for n in range(count)), "spare.jpg", "other.jpg"]
    items = []
    for n, name in enumerate(names):
        lap, place = divmod(n, len(rows))
        row = rows[place]
        with Image.open(manifest.parent / row["image"]) as photo:
            turned = photo.transpose(Image.Transpose(lap - 1)) if lap else photo
            turned.convert("RGB").save(folder / name, quality=90)
        texts = {field: row.get(field, "") for field in ("title", "text", "caption", "alt")}
        items.append({"id": f"img{n}", "image": name, "book": f"book{n % 8}", **texts})
    items = items[:count]
    (folder / "items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    (folder / "judge.py").write_text("fits = lambda _, words: [w for w in words if len(w) < 8]")
    for name, field in (("run.csv", "caption"), ("later.csv", "text")):
        ranked = [
            (item["id"], rank, word)
            for item in items
            for rank, word in enumerate(words_in(item[field])[:20], 1)
        ]
        write_table(folder / name, [("item", "rank", "keyword"), *ranked])


def write_answers(site: Installation) -> None:
    """Five answers to each ballot, from people who do fifty images each."""
    draw = random.Random(0)
    table: list[tuple[object, ...]] = [("item", "participant", "task", "keyword")]
    ballots = rows_of(
        site,
        "SELECT key, task, words, alt || ' ' || caption || ' ' || text FROM goldstd_ballot"
        " JOIN goldstd_item ON goldstd_item.id = item_id ORDER BY task, item_id",
    )
    for n, (key, task, pool, texts) in enumerate(ballots):
        pool = json.loads(pool)
        likely = draw.sample(pool, len(pool))[:30] if task == "context" else words_in(texts)[:25]
        for seat in range(5):
            chosen = draw.sample(likely, min(len(likely), 10 if task == "context" else 5))
            table += [(key, f"{task}-{n // 50}-{seat}", task, word) for word in chosen]
    write_table(site.folder / "answers.csv", table)


def words_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"\b[a-z]{5,20}\b", text.lower())))


def write_table(path: Path, rows: list[tuple[object, ...]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


def rows_of(site: Installation, query: str) -> list[Any]:
    with closing(sqlite3.connect(site.home / "db.sqlite3", timeout=60)) as database:
        return database.execute(query).fetchall()


def time_commands(site: Installation, pages: Path) -> dict[str, Wait]:
    """With no worker alive, so each does its own job."""
    places = {"given": site.folder, "pages": pages, "page": min(pages.rglob("*.html"))}
    waits = {}
    for line in (*BEFORE_ANSWERS, *AFTER_ANSWERS):
        if line == AFTER_ANSWERS[0]:
            write_answers(site)
        name = line.replace("{given}/", "").replace(SEVEN, "(seven systems)")
        waits[name] = time_command(site, *(word.format(**places) for word in line.split()))
    with new_site(site.folder / "restored") as empty:
        waits["restore backup.zip"] = time_command(empty, "restore", site.folder / "backup.zip")
    with new_site(site.folder / "demo") as empty, watched(waits, "demo"):
        empty.serve(command="demo")
    return waits


def time_command(site: Installation, *arguments: object) -> Wait:
    waits: dict[str, Wait] = {}
    with watched(waits, ""):
        site.run(*arguments)
    return waits[""]


@contextmanager
def watched(waits: dict[str, Wait], name: str) -> Iterator[None]:
    began, used = time.perf_counter(), processor_seconds()
    yield
    waits[name] = Wait(time.perf_counter() - began, processor_seconds() - used)


def processor_seconds() -> float:
    """Of all that this process has started, living or ended."""
    this = psutil.Process()
    total = sum(this.cpu_times()[2:4])
    for process in this.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def routes(patterns: Any = None, prefix: str = "") -> Iterator[str]:
    """Every route of the site, in a process in which Django is set up."""
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route


class Visit:
    """A researcher who opens and presses everything, on `serve` with its usual workers."""

    def __init__(self, site: Installation) -> None:
        self.site = site
        self.waits: dict[str, Wait] = {}
        self.reached: set[str] = set()
        self.known: dict[str, str] = {}
        listed = site.python("from benchmarks.scale import routes; print(*routes())")
        self.routes = [f"/{route}" for route in ["", *listed.split()]]
        with watched(self.waits, "serve"):
            site.serve()
        self.session = site.researcher()
        account = self.session.post(f"{site.url}/account/", {"action": "token", "name": "timing"})
        self.token = re.findall(r"gs_[\w-]+", account.text)[0]

    def everything(self) -> None:
        self.take_part()
        for request, body in BODIES.items():
            self.send(request, body)
        addresses = [template_of(route) for route in self.routes if not LEFT_OUT.search(route)]
        buttons = []
        for address in addresses + VIEWS:
            reply = self.send(f"GET {address}")
            if reply is not None and reply.status_code == 405:
                buttons.append(address)
        for ending in BUTTONS:
            for address in buttons:
                if address.endswith(f"/{ending}/"):
                    self.send(f"POST {address}")
        for address in sorted(addresses, key=len, reverse=True):
            if address.startswith(STUDY):
                self.send(f"DELETE {address}")

    def take_part(self) -> None:
        """One more person, for whom seats are added."""
        self.site.python("Ballot.objects.filter(study__name='s', task='intuition').update(seats=6)")
        self.known["join"] = self.site.open_task("s", "intuition").split("/join/")[1].split("/")[0]
        joined = self.send(
            "POST /api/v1/join/{join}/", {"participant": "newcomer", "consent": True}
        )
        assert joined is not None
        self.known["take-part"] = joined.json()["token"]
        words = ["kite", "sand", "wave", "towel", "gull"]
        for request, body in {
            "PUT /api/v1/assignments/{assignments}/answer/": {"keywords": words},
            "POST /api/v1/assignments/{assignments}/report/": {"reason": "other", "note": "Dark."},
            "POST /take-part/{take-part}/answer/{answer}/": {"keyword": words},
        }.items():
            self.send("POST /api/v1/assignments/")
            self.send(request, body)

    def send(self, name: str, body: Any = None) -> requests.Response | None:
        """Keeps the wait, unless the reply is an error. None if no row fills the address."""
        method, template = name.split()
        try:
            address = template.format(**self.values(), **self.known)
        except KeyError:
            return None
        waits: dict[str, Wait] = {}
        with watched(waits, name):
            reply = self._request(method, address, body or {})
            # A page may queue one thing that it shows only once another is built.
            while self._jobs_were_waited_for() and method == "GET":
                reply = self._request(method, address, {})
        assert reply.status_code < 500, f"{name}: {self.site.log.read_text()[-3000:]}"
        if reply.ok:
            if method == "GET":
                waits[name].again = self._request(method, address, {}).elapsed.total_seconds()
            self.waits |= waits
            self.reached.add(urlsplit(address).path)
        return reply

    def values(self) -> dict[str, object]:
        return {
            name: rows[0][0]
            for names, query in ROWS.items()
            if (rows := rows_of(self.site, query)) and rows[0][0]
            for name in names.split()
        }

    def missed(self) -> list[str]:
        return [
            route
            for route in self.routes
            if not any(re.fullmatch(re.sub("<.+?>", "[^/]+", route), each) for each in self.reached)
        ]

    def _request(self, method: str, address: str, body: dict[str, Any]) -> requests.Response:
        files = {
            key: (value.name, (self.site.folder / value).read_bytes())
            for key, value in body.items()
            if isinstance(value, Path)
        }
        fields = {key: value for key, value in body.items() if key not in files}
        query = next(query for pattern, query in QUERIES.items() if re.search(pattern, address))
        as_json = address.startswith("/api/") and not files
        as_participant = re.match("/api/v1/(assignments|participation)/", address)
        token = self.known["take-part"] if as_participant else self.token
        return self.session.request(
            method,
            self.site.url + address,
            params=query if method == "GET" else None,
            headers={} if "/join/" in address else {"Authorization": f"Bearer {token}"},
            files=files,
            data=None if as_json else fields,
            json=fields if as_json and fields else None,
            allow_redirects=False,
        )

    def _jobs_were_waited_for(self) -> bool:
        def unfinished() -> bool:
            return bool(rows_of(self.site, "SELECT id FROM goldstd_job WHERE finished IS NULL"))

        return unfinished() and eventually(lambda: not unfinished(), seconds=3600)


def template_of(route: str) -> str:
    """`/studies/<str:study>/items/<int:pk>/` gives `/studies/s/items/{items}/`."""
    parts = [""]
    for before, part in pairwise(route.split("/")):
        if name := re.fullmatch(r"<\w+:(\w+)>", part):
            place = before if before.replace("-", "").isalpha() else name[1]
            if place == "links" and "invit" in route:
                place = "personal"
            part = BY_NAME.get(name[1]) or BY_PLACE.get(place) or f"{{{place}}}"
        parts.append(part)
    return "/".join(parts)


if __name__ == "__main__":
    main()
