import io

import pytest

from goldstd.core.errors import Refusal
from goldstd.jobs.execution import Superseded
from goldstd.models import Output, Run
from goldstd.runs.current import current_runs
from goldstd.runs.importing import import_run
from tests.publish.helping import add_item, run_in

HEADER = "item,rank,keyword\n"
SEVERAL = (
    "item,system,caption,rank,keyword\n"
    "cat,one,seen,1,fur\ncat,one,withheld,1,paw\ncat,two,seen,1,ear\n"
)


@pytest.fixture
def pets(study):
    add_item(study, "cat")
    add_item(study, "old dog")
    return study


def outputs():
    rows = Output.objects.order_by("pk")
    return list(rows.values_list("run__system", "run__caption", "item__key", "words"))


def test_words_are_ranked_normalised_and_each_kept_once(pets):
    result = run_in(
        pets, HEADER + "cat,10,paw\ncat,2,Sore  Throats\ncat,3,sore throat\ncat,0,???\n"
    )
    assert outputs() == [("mine", "seen", "cat", ["sore throat", "paw"])]
    assert "row 5: skipped, since “???” has no letter" in result["warnings"][0]
    assert "row 4: skipped, since “sore throat” repeats" in result["warnings"][1]
    assert (result["given"], result["added"], result["skipped"]) == (4, 2, 2)
    assert "does not cover 1 of the test split's 2 items" in result["warnings"][2]


def test_an_empty_keyword_covers_the_item_with_no_words(pets):
    result = run_in(pets, HEADER + "cat,,\n", caption="withheld")
    assert "no keyword for any item" in result["warnings"][0]
    assert outputs() == [("mine", "withheld", "cat", [])]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("cat,first,paw", "rank must be a whole number"),
        ("cat,-1,paw", "rank must be a whole number"),
        ("cat,0.93,paw", "rank must be a whole number"),
        ("cat,,paw", "“paw” has no rank"),
        ("cat,1,paw", "rank 1 of this item already went to “fur” on line 2"),
        ("eel,1,fin", "no item has the id"),
    ],
)
def test_a_bad_row_is_named_and_no_run_appears(pets, row, cause):
    with pytest.raises(Refusal, match=f"row 3: {cause}"):
        run_in(pets, f"{HEADER}cat,1,fur\n{row}\n")
    assert not Run.objects.exists()


def test_an_import_that_is_stopped_leaves_no_run(pets):
    def stop_at_the_second(stage, done, total):
        if done:
            assert not current_runs(pets, "context")
            raise Superseded

    with pytest.raises(Superseded):
        import_run(pets, io.BytesIO(SEVERAL.encode()), "runs.csv", stop_at_the_second, system="all")
    assert not Run.objects.exists()


def test_the_same_words_make_no_new_run_and_other_words_do(pets):
    first, changed = HEADER + "cat,1,fur\n", HEADER + "cat,1,paw\n"
    labels = [run_in(pets, content)["runs"] for content in (first, first, changed, first)]
    assert labels == [["mine-1"], ["mine-1"], ["mine-2"], ["mine-1"]]
    assert [run.label for run in current_runs(pets, "context")] == ["mine-1"]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ({"system": "all"}, [("one", "seen"), ("one", "withheld"), ("two", "seen")]),
        ({"system": "one"}, [("one", "seen"), ("one", "withheld")]),
        ({"system": "one", "caption": "withheld"}, [("one", "withheld")]),
    ],
)
def test_a_file_of_several_runs_gives_those_asked_for(pets, choice, expected):
    run_in(pets, SEVERAL, **choice)
    assert [output[:2] for output in outputs()] == expected


def test_several_systems_are_never_mixed_into_one(pets):
    with pytest.raises(Refusal, match="several systems: “one”, “two”"):
        run_in(pets, SEVERAL, system="mine")


def test_a_trec_run_is_ordered_by_score_as_trec_eval_orders_it(pets):
    run_in(
        pets,
        "# a comment\ncat Q0 paw 1 0.5 bm25\nold%20dog\tQ0\tsore_throat\t0\t-1e-3\tbm25\r\n"
        "cat Q0 cat%20food 2 7 bm25\n",
    )
    assert outputs() == [
        ("mine", "seen", "cat", ["cat food", "paw"]),
        ("mine", "seen", "old dog", ["sore throat"]),
    ]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("old dog Q0 food 2 0.1 x", "six fields"),
        ("cat Q0 paw 2 nan x", "score must be a number"),
        ("cat Q0 paw two 0.1 x", "rank must be a whole number"),
    ],
)
def test_a_bad_trec_line_is_named(pets, line, cause):
    with pytest.raises(Refusal, match=f"line 2: .*{cause}"):
        run_in(pets, f"cat Q0 fur 1 0.9 x\n{line}\n")
