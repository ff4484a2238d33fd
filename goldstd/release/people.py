"""What a datasheet says of the people who answered. It is all counts, and names nobody."""

from collections.abc import Iterator
from typing import Any

from goldstd.models import Gold, Task
from goldstd.release.source import Source
from goldstd.wording import counted, listed

Told = tuple[list[str], str]
"""Paragraphs, and what is missing from them."""

TITLES = ("Who answered", "Instructions", "Consent", "Pay", "Checks", "Exclusions")
_CAME = {
    "prolific": "through Prolific",
    "generic": "through a recruiting link",
    "sona": "through SONA",
    "connect": "through CloudResearch Connect",
    "open": "as volunteers, by an open invitation",
    "personal": "as volunteers, by personal invitation",
}


def entries(source: Source) -> dict[str, Told]:
    details, head = source.details, source.frozen.head
    if head.simulated or not set(Task.values) & set(source.sizes):
        why = "A program simulated the answers" if head.simulated else "The golds come from texts"
        return dict.fromkeys(TITLES, (["This does not apply."], "")) | {
            TITLES[0]: ([f"Nobody. {why}."], "")
        }
    conduct = source.conduct or {"tasks": {}, "consents": []}
    tasks = {Gold(name).label: task for name, task in conduct["tasks"].items() if task["counted"]}
    links = [(name, link) for name, task in tasks.items() for link in task["links"]]
    imported = sum(task["imported"] for task in tasks.values())
    # What the study never saw, it cannot have recorded.
    unseen = f" for the {counted(imported, 'imported answer')}" * bool(imported)
    has_gaps = bool(imported) or not source.conduct

    def with_typed(recorded: list[str], typed: str, missing: str) -> Told:
        return recorded + [line for line in typed.splitlines() if line], missing * (not typed)

    no_pay = has_gaps or not links or not all(link["pay"] for _, link in links)
    no_consent = has_gaps or not conduct["consents"]
    told = [
        with_typed(
            [_who(name, task) for name, task in tasks.items()],
            details.people,
            "who the people were, such as their countries and languages",
        ),
        (
            list(_instructions(tasks, details.hides_consent)),
            f"the instructions{unseen}" * has_gaps,
        ),
        with_typed(
            list(_consents(conduct["consents"], details.hides_consent)),
            "The ethical review is left out for blind review."
            if details.hides_consent
            else details.consent,
            f"consent{unseen}, and ethical review" if no_consent else "ethical review",
        ),
        with_typed(
            list(dict.fromkeys(text for each in links for text in _pay(*each))),
            details.pay,
            f"pay{unseen * all(link['pay'] for _, link in links)}" * no_pay,
        ),
        (list(dict.fromkeys(_checks(*each) for each in links)), f"checks{unseen}" * has_gaps),
        (list(_exclusions(conduct, tasks)), "") if source.conduct else ([], "exclusions"),
    ]
    return dict(zip(TITLES, told, strict=True))


def _who(name: str, task: dict[str, Any]) -> str:
    answers = counted(task["counted"], "answer")
    told = [f"{name}: {counted(task['people'], 'person', 'people')} gave {answers}."]
    if task["described"] == task["counted"]:
        told = [f"{name}: {counted(task['counted'], 'description')}, each counted as one person's."]
    elif task["described"]:
        told.append(f"Each of {counted(task['described'], 'description')} counts as one person.")
    if ways := dict.fromkeys(_CAME[link["platform"] or link["kind"]] for link in task["links"]):
        told.append(f"People came {listed(ways)}.")
    if task["dates"]:
        first, last = task["dates"]
        told.append(
            f"They answered {f'on {first}' if first == last else f'from {first} to {last}'}."
        )
    if task["median_seconds"]:
        told.append(f"The median answer took {counted(round(task['median_seconds']), 'second')}.")
    if task["imported"]:
        share = "All" if task["imported"] == task["counted"] else f"{task['imported']:,} of them"
        told.append(f"{share} were collected elsewhere, and imported.")
    return " ".join(told)


def _instructions(tasks: dict[str, Any], anonymous: bool) -> Iterator[str]:
    for name, task in tasks.items():
        if task["counted"] > task["imported"]:
            text = "left out for blind review." if anonymous else _quoted(task["instructions"])
            yield f"{name}: {text if task['instructions'] else 'the standard ones of goldstd.'}"


def _consents(consents: list[dict[str, Any]], anonymous: bool) -> Iterator[str]:
    for consent in consents:
        text = (
            "a text that is left out for blind review." if anonymous else _quoted(consent["text"])
        )
        yield f"{counted(consent['people'], 'person', 'people')} agreed to {text}"


def _quoted(text: str) -> str:
    return f"“{' '.join(text.split())}”"


def _pay(name: str, link: dict[str, Any]) -> Iterator[str]:
    for pay in link["pay"]:
        share = pay.get("images", link["images_per_person"])
        amount = f"{pay['reward'] / 100:.2f} {pay['currency']}".strip()
        work = f" for {counted(share, 'image')}" if share else ""
        yield f"{name}: the reward on Prolific was {amount} a person{work}."


def _checks(name: str, link: dict[str, Any]) -> str:
    checks = []
    if link["comprehension_check"]:
        failed = link["outcomes"].get("failed_comprehension", 0)
        checks.append(f"a comprehension question, which {failed:,} failed")
    if link["attention_checks"]:
        failed = counted(link["outcomes"].get("failed_attention", 0), "person", "people")
        checks.append(
            f"{counted(link['attention_checks'], 'attention check')}, where "
            f"{counted(link['failures_to_stop'], 'failure')} ended the task, as for {failed}"
        )
    came = _CAME[link["platform"] or link["kind"]]
    return f"{name}, {came}: {'; '.join(checks) or 'no checks'}."


def _exclusions(conduct: dict[str, Any], tasks: dict[str, Any]) -> Iterator[str]:
    yield (
        f"The researchers excluded {counted(conduct['set_aside'], 'person', 'people')}. "
        f"{conduct['withdrew']:,} withdrew, and {conduct['erased']:,} had their answers erased."
    )
    for name, task in tasks.items():
        if task["excluded"] or task["surplus"]:
            yield (
                f"{name} does not count {counted(task['excluded'], 'excluded answer')}, nor "
                f"{task['surplus']:,} that came after an image had enough."
            )
