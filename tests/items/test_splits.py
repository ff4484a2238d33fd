import pytest

from goldstd.core.errors import Conflict, Refusal
from goldstd.items.options import parse_shares
from goldstd.items.splits import quotas, split_counts, split_study, start_split
from goldstd.web.access import create_study
from tests.factories import add_item, add_items, add_run
from tests.items.pictures import jpeg
from tests.items.samples import manifest, page, row, write


def splits(study):
    return dict(study.items.values_list("key", "split"))


@pytest.mark.parametrize(
    ("ratio", "total", "expected"),
    [("110:70", 180, [110, 70]), ("110 : 70", 10, [6, 4]), ("1:1:1", 4, [2, 1, 1])],
)
def test_shares_become_whole_numbers_that_add_up(ratio, total, expected):
    assert list(quotas(parse_shares(ratio), total).values()) == expected


@pytest.mark.parametrize("ratio", ["0.6", "1:2:3:4", "0:0", "-1:2"])
def test_a_ratio_that_means_nothing_is_refused(ratio):
    with pytest.raises(Refusal, match="split"):
        parse_shares(ratio)


def test_a_split_follows_from_the_items_and_seed_alone(study):
    backwards = create_study("Backwards")
    for number in range(20):
        add_item(study, str(number))
        add_item(backwards, str(19 - number))
    for each in (study, backwards):
        split_study(each, "2:1:1", seed=1)
    assert splits(study) == splits(backwards)
    assert split_counts(study) == {"train": 10, "dev": 5, "test": 5}
    split_study(study, "2:1:1", seed=2)
    assert splits(study) != splits(backwards)


@pytest.mark.parametrize("seed", range(5))
def test_duplicates_stay_together(study, seed):
    for first in add_items(study, 5):
        add_item(study, f"copy of {first.key}", duplicate_of=first)
    split_study(study, "1:1", seed)
    found = splits(study)
    assert all(found[f"item{n}"] == found[f"copy of item{n}"] for n in range(5))


def test_an_import_splits_only_new_items_that_name_no_split(bring, study, tmp_path):
    add_item(study, "old", split="dev")
    rows = [row(0, split="train"), row(1, image="img/0.jpg"), row(2), row(3)]
    path = manifest(tmp_path, rows)
    bring(path, split="0:1")
    assert splits(study) == {"old": "dev", "i0": "train", "i1": "train", "i2": "test", "i3": "test"}
    assert "The split was not used" in bring(path, split="1:0").result["warnings"][0]


def test_the_split_is_fixed_once_a_system_has_run(study):
    add_run(study, "lex", {add_item(study, "a"): ["cat"]})
    with pytest.raises(Conflict, match="fixed"):
        start_split(study, "1:1", 0)


@pytest.mark.parametrize("seed", range(3))
def test_the_pictures_of_a_page_stay_together(bring, study, tmp_path, seed):
    files = {f"{n}.html": page(f"{n}a.jpg", f"{n}b.jpg", title=f"Page {n}") for n in range(4)}
    files |= {f"{n // 2}{'ab'[n % 2]}.jpg": jpeg(n) for n in range(8)}
    folder = write(tmp_path / "in", files)

    def are_together():
        found = splits(study)
        return all(found[str(n)] == found[f"{n}-2"] for n in range(4))

    assert bring(folder, split="1:1", seed=seed).result["passed_over"] == 4
    assert bring(folder, all_images=True).result["added"] == 4
    assert are_together()
    split_study(study, "1:1", seed + 1)
    assert are_together()
    assert split_counts(study) == {"train": 0, "dev": 4, "test": 4}
