"""The summary of a study, through each of its doors."""

import csv
import json

import pytest

import goldstd
from goldstd.collect import ballots, participants
from goldstd.publish.scoring import summary_of
from goldstd.publish.version_file import parse_version
from goldstd.reports.choices import Summarising
from goldstd.runs import pools
from tests.factories import add_items, add_run, answer
from tests.publish.helping import FIXTURE
from tests.publish.releasing import frozen, furnish, released, write_run
from tests.results.studies import same_for
from tests.results.taggers import coco_taggers, made_up_taggers, tick


@pytest.fixture
def summary(study, command):
    return lambda *flags: json.loads(
        command("evaluate", study.name, "--format=json", *flags).stdout
    )


def column(summary, name):
    return {row["system"]: row[name] for row in summary["systems"]}


def test_on_coco_it_is_a_trade_off_that_a_limit_settles(study, summary):
    coco_taggers(study)
    found = summary()
    assert (found["outcome"], found["best"], found["items"], found["k"]) == (
        "trade-off",
        [],
        79,
        10,
    )
    assert found["contenders"] == ["hallucinator", "specific"]
    assert column(found, "rejected") == {"hallucinator": 0.4, "specific": 0, "generic": 0}
    assert "people rejected 2 of its 5 words" in found["verdict"]
    assert summary("--most-rejected=10")["best"] == ["specific"]


@pytest.mark.parametrize(
    ("steps", "missing"), [({"ticks": False}, "ticks"), ({"late": ["hallucinator"]}, "top-up")]
)
def test_on_coco_nobody_is_best_while_words_are_unchecked(study, summary, steps, missing):
    coco_taggers(study, **steps)
    for found in (summary(), summary("--most-rejected=10")):
        assert (found["best"], found["missing"]) == ([], missing)
        assert column(found, "rejected")["hallucinator"] is None
        assert found["verdict"].startswith("hallucinator covers")


def test_a_top_up_counts_once_it_is_done(study, summary, work):
    true = made_up_taggers(study, late=["hallucinator"])
    work(pools.top_up(study))
    tick(study, dict(list(true.items())[:6]), range(10, 15))
    assert summary()["verdict"].endswith("so no system is best yet. A top-up is under way.")
    tick(study, true, range(10, 15))
    found = summary()
    assert column(found, "coverage") == {"hallucinator": 0.9, "specific": 0.6, "generic": 0.1}
    assert column(found, "rejected") == {"hallucinator": 0.4, "specific": 0, "generic": 0}


def test_held_back_images_and_excluded_people_do_not_count(study, summary):
    made_up_taggers(study)
    ballots.hold_back(study, study.items.filter(key="photo00"))
    participants.exclude(participants.participant_for(study, "p4"))
    assert summary()["missing"] == "answers"
    found = summary("--provisional")
    # That person's were a vote for grass and the one for sky.
    assert column(found, "coverage") == {"hallucinator": 1, "specific": 6 / 8, "generic": 0}
    assert found["items"] == 11
    assert "provisional" in found["verdict"]


def test_an_unfinished_study_is_told_its_next_step(study, summary, command):
    assert summary()["missing"] == "images"
    items = add_items(study, 2, caption="A dog.")
    assert summary()["missing"] == "runs"
    add_run(study, "mine", same_for(items, "dog"))
    printed = command("evaluate", study.name)
    assert printed.stdout.endswith("called better. Collect people's keywords.\n")
    assert "--gold caption" in printed.stderr
    for item in items:
        answer(item, "intuition", *[["dog"]] * 5)
        answer(item, "context", *[["dog"]] * 5)
    found = summary()
    assert column(found, "rejected") == {"mine": None}
    assert "imported without the words that were shown" in found["verdict"]


def test_both_figures_are_of_one_run_of_a_learner(study, summary):
    true = made_up_taggers(study, 2)
    add_run(study, "learner", same_for(true, "dog", "cat"), learnt_from="context")
    add_run(study, "learner", same_for(true, "grass"), learnt_from="intuition")
    found = summary()
    assert [column(found, name)["learner"] for name in ("coverage", "rejected")] == [0.4, 0.5]


def test_its_formats_and_refusals(study, command, tmp_path):
    made_up_taggers(study)
    assert command("evaluate", "pets").stdout.startswith("It is a trade-off")
    first, *_ = csv.DictReader(command("evaluate", "pets", "--format=csv").stdout.splitlines())
    assert (first["Coverage (0 to 1)"], first["Rejected (0 to 1)"]) == ("0.9", "0.4")
    assert r"\caption{Coverage and rejected words. It is a trade-off" in (
        command("evaluate", "pets", "--format=latex").stdout
    )
    command("evaluate", "pets", "--out", tmp_path)
    saved = {path.suffix for path in tmp_path.glob("pets-test-summary.*")}
    assert saved == {".json", ".tex", ".csv", ".svg", ".pdf", ".txt"}
    for flags, message in [
        (["--matching=lenient"], "--matching needs --gold"),
        (["--gold=context", "--most-rejected=0"], "Leave out --gold"),
        (["--most-rejected=101"], "100 at most"),
        (["--most-rejected=nan"], "at least 0"),
    ]:
        assert message in command("evaluate", "pets", *flags, check=False).stderr


def test_the_api_and_a_version_give_what_the_command_does(study, summary, api, work, tmp_path):
    furnish(study, 16)
    url = "/api/v1/studies/pets/summary/?most_rejected=90"
    assert api.get(url).status_code == 202
    work()
    found = summary("--most-rejected=90")
    assert all(column(found, "rejected").values())
    assert api.get(url).json() == found
    version = goldstd.load(released(frozen(study), tmp_path) / "version.json")
    assert version.summary(most_rejected=90).report.as_json() == found


def test_a_release_leads_with_it_and_scores_a_new_run(study, command, tmp_path):
    made_up_taggers(study)
    version = frozen(study)
    ballots.hold_back(study, study.items.filter(key="photo00"))
    folder = released(version, tmp_path / "release")
    page = (folder / "index.html").read_text()
    assert page.index("It is a trade-off") < page.index("Against GSintuition")
    assert "on 11 shared test images" in page
    assert "photo00" not in (folder / "results" / "summary.json").read_text()

    words = {f"photo{n:02}": ["dog", "frisbee", "grass"] for n in range(1, 12)}
    run = write_run(tmp_path / "mine.csv", words)
    assert json.loads(command("score", folder, run, "--format=json").stdout)["best"] == ["mine"]
    shown = goldstd.load(folder).summary({key: ["dog", "unseen"] for key in words})
    assert "not shown enough of the words of mine" in shown._repr_html_()
    assert list(shown.to_pandas()["Coverage (0 to 1)"]) == [0.9, 0.6, 0.4, 0.1]


def test_an_earlier_version_has_rejected_only_if_its_counts_settle_it(study):
    made_up_taggers(study)
    document = json.loads(frozen(study).file.read())
    context = document["golds"]["context"]
    for entry in context["items"]:
        del entry["rejected"]

    def earlier():
        return summary_of(parse_version(json.dumps(document).encode(), ""), Summarising())

    assert [row.rejected for row in earlier().systems] == [0.4, 0, 0]
    # Imported answers may have had their own pools, so these may be two of two or two of five.
    context["items"][0]["keywords"]["dog"] = 2
    assert [row.rejected for row in earlier().systems] == [None] * 3
    assert "does not record how many people saw each word" in earlier().verdict
    context["report"]["facts"]["imported"] = 0
    assert earlier().systems[0].rejected == 25 / 60


def test_the_first_release_has_a_summary():
    found = goldstd.load(FIXTURE.with_name("release-1.zip")).summary().report
    assert [row.rejected is not None for row in found.systems] == [True, True]
    assert found.verdict.endswith("The answers are simulated.")
