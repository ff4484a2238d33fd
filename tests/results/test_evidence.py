import subprocess
import sys
from dataclasses import replace

from goldstd.models import Gold, Split
from goldstd.reports.build import build_report
from goldstd.reports.choices import OPTIONS, Choices
from goldstd.results.reading import read_evidence
from tests.factories import add_item, add_run, answer
from tests.results.studies import TYPED, ticked_study, typed_report, typed_study

WITHOUT_DJANGO = """
import sys
from goldstd.reports.choices import Choices
from goldstd.reports.evidence import Evidence, ItemEvidence, RunEvidence
from goldstd.reports.render.output import printed
from goldstd.reports.build import build_report

item = ItemEvidence("a", {"dog", "ball"}, {"dog": 3, "ball": 1}, {"mine": ["dog", "sky", "cat"]})
choices = Choices("intuition", rule="union", cutoffs=(3,))
evidence = Evidence("pets", choices, [item], {"mine": RunEvidence("1", "Mine")})
print(printed(build_report(evidence), "table"))
assert "django" not in sys.modules
"""


def test_a_report_is_made_and_printed_without_django():
    done = subprocess.run([sys.executable, "-c", WITHOUT_DJANGO], capture_output=True, check=True)
    rows = [line.split() for line in done.stdout.splitlines()]
    assert [b"Mine", b"33.33", b"50.00", b"40.00", b"1"] in rows


def test_the_choices_are_the_databases_golds_and_splits():
    assert (OPTIONS["gold"], OPTIONS["split"]) == (dict(Gold.choices), dict(Split.choices))


def test_a_report_asks_nothing_more_of_the_database(study, django_assert_num_queries):
    ticked_study(study)
    evidence = read_evidence(study, Choices("context"))
    with django_assert_num_queries(0):
        assert build_report(evidence).items == 2


def test_a_subset_scores_as_a_study_of_only_those_items(study):
    items = typed_study(study, 3)
    alone = typed_report(study, "intuition")
    answer(add_item(study, "cat"), "intuition", *[["cat"]] * 5)
    answer(add_item(study, "begun"), "intuition", TYPED[0])
    evidence = read_evidence(study, Choices("intuition"))
    assert build_report(evidence) != alone
    assert build_report(evidence.only([item.key for item in items])) == alone


def test_scores_and_tests_need_no_single_persons_answers(study):
    first, _, _ = ticked_study(study, 3)
    add_run(study, "newcomer", {first: ["dog", "leash"]})
    evidence = read_evidence(study, Choices("context"))
    anonymous = replace(evidence, items=[replace(item, rounds=()) for item in evidence.items])
    whole, less = build_report(evidence), build_report(anonymous)
    for field in ("scores", "majority_scores", "curves", "comparisons", "fairness", "warnings"):
        assert getattr(less, field) == getattr(whole, field) != []
    assert (less.agreement.alpha, less.growth) == (None, None)
