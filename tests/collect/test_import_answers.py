import io

import openpyxl
import pytest

from goldstd.collect.answers import typed_keywords
from goldstd.collect.participants import exclude
from goldstd.core.errors import Refusal
from goldstd.models import Answer, Ballot
from tests import factories
from tests.publish.helping import add_item, answers_in, exported, stored_answers, table

HEADER = "item,participant,task,keyword\n"


@pytest.fixture
def pets(study):
    add_item(study, "cat", image_name="Tabby.JPG")
    add_item(study, "dog", image_name="1.jpg")
    add_item(study, "pup", image_name="1.jpg")
    return study


def test_rows_of_one_answer_need_not_be_adjacent(pets):
    answers_in(
        pets,
        HEADER
        + "cat,a,intuition,Whiskers\ncat,b,intuition,fur\ndog,a,context,\ncat,a,intuition,paw",
    )
    assert stored_answers(pets) == [
        ("cat", "a", ["Whiskers", "paw"]),
        ("cat", "b", ["fur"]),
        ("dog", "a", []),
    ]


def test_an_answers_first_row_decides_whether_it_is_among_the_first_five(pets):
    rows = [f"cat,{person},intuition,fur\n" for person in "zyxwvu"]
    answers_in(pets, HEADER + "".join(rows) + "cat,z,intuition,paw")
    assert Answer.objects.get(status="surplus").participant.platform_id == "u"


def test_importing_again_adds_nothing(pets):
    content = HEADER + "cat,a,intuition,fur\ncat,a,context,\n"
    answers_in(pets, content)
    again = answers_in(pets, content)
    assert (again["added"], again["already_there"], Answer.objects.count()) == (0, 2, 2)


def test_a_studys_own_export_adds_nobody_to_it(pets):
    answers_in(pets, HEADER + "cat,a,intuition,fur\n")
    assert answers_in(pets, exported(pets, "answers"))["already_there"] == 1
    assert pets.participants.count() == 1


def test_a_clash_is_named_and_the_stored_answer_stands(pets):
    answers_in(pets, HEADER + "cat,a,intuition,fur\n")
    result = answers_in(pets, HEADER + "cat,b,intuition,paw\ncat,a,intuition,tail\n")
    assert stored_answers(pets) == [("cat", "a", ["fur"]), ("cat", "b", ["paw"])]
    assert result["clashes"] == 1
    assert result["warnings"][0].startswith("answers.csv, row 3: P-")


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("cta,a,intuition,paw", "no item has the id or image name “cta”"),
        ("1.jpg,a,intuition,paw", "2 items have an image named “1.jpg”, such as “dog” and “pup”"),
        (",a,intuition,paw", "names no item"),
        ("cat,,intuition,paw", "participant must be an id"),
        ("cat,a,intuiton,paw", "task must be intuition or context, but is “intuiton”"),
        ("cat,a,intuition,paw,claw", "has 5 cells"),
        ("cat,a,intuition", "ends before its keyword cell"),
        ("cat,a,intuition," + "x" * 1001, "longer than the 1,000 characters"),
    ],
)
def test_a_bad_row_never_leaves_half_an_answer(pets, row, cause):
    with pytest.raises(Refusal, match=f"row 3: .*{cause}"):
        answers_in(pets, f"{HEADER}cat,a,intuition,fur\n{row}\ndog,b,intuition,bone\n")
    assert not Answer.objects.exists()
    assert not pets.participants.exists()


def test_one_try_names_every_bad_row_up_to_a_limit(pets):
    with pytest.raises(Refusal) as refusal:
        answers_in(pets, HEADER + "".join(f"x{n},a,intuition,fur\n" for n in range(500)))
    assert str(refusal.value).count("no item has") == 20
    assert "may be more" in str(refusal.value)


def test_unknown_items_are_skipped_only_on_request(pets):
    content = HEADER + "eel,a,intuition,fin\ncat,a,intuition,fur\n"
    result = answers_in(pets, content, skip_unknown=True)
    assert stored_answers(pets) == [("cat", "a", ["fur"])]
    assert "row 2: skipped" in result["warnings"][0]


def test_an_item_is_found_by_its_images_name_wherever_that_was(pets):
    answers_in(pets, HEADER + "C:\\photos\\tabby.jpg,a,intuition,fur\ncat,a,intuition,paw\n")
    assert stored_answers(pets) == [("cat", "a", ["fur", "paw"])]


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffItem;Participant;Task;Keyword\r\n\r\ncat;007;Intuition;null\r\ncat;007;intuition;café",
        "My answers\n\nitem\tparticipant\ttask\tkeyword\ncat\t007\tintuition\tnull\n"
        "cat\t007\tintuition\tcafé\n".encode("utf-16"),
        (HEADER + "cat,007,intuition,null\ncat,007,intuition,café\n").encode("cp1252"),
    ],
)
def test_a_table_as_people_save_it_reads_like_a_clean_one(pets, content):
    answers_in(pets, content)
    assert stored_answers(pets) == [("cat", "007", ["null", "café"])]


def test_ticks_were_shown_the_frozen_pool_unless_the_file_says_otherwise(pets):
    factories.open_context(pets, {pets.items.get(key="cat"): ["fur", "paw"]})
    result = answers_in(
        pets,
        "item,participant,task,keyword,shown\n"
        "cat,a,context,tail,\ncat,b,context,fur,Furs; ear\ndog,c,context,bone,\n",
    )
    shown = [row["shown"] for row in table(exported(pets, "answers"))]
    assert shown == ['["fur", "paw"]', '["ear", "fur"]', ""]
    assert "row 2: a word that was not among those shown" in result["warnings"][0]


def test_a_status_column_excludes_newcomers_and_keeps_surplus_last(pets):
    pets.people_per_item = 1
    pets.save(update_fields=["people_per_item"])
    rows = ["late,intuition,a,surplus", "spam,intuition,b,excluded", "good,intuition,c,counted"]
    answers_in(pets, "item,participant,task,keyword,status\n" + "".join(f"cat,{r}\n" for r in rows))
    assert dict(Answer.objects.values_list("participant__platform_id", "status")) == {
        "late": "surplus",
        "spam": "excluded",
        "good": "counted",
    }


def test_a_file_does_not_overrule_the_researchers_exclusions(pets):
    answers_in(pets, HEADER + "cat,a,intuition,fur\n")
    before = exported(pets, "answers")
    exclude(pets.participants.get())
    assert "counted in the file but excluded here" in answers_in(pets, before)["warnings"][0]
    assert Answer.objects.get().status == "excluded"


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [("status", "counted", "excluded"), ("simulated", "true", "false")],
)
def test_a_file_that_contradicts_itself_is_refused(pets, column, first, second):
    content = f"item,participant,task,keyword,{column}\n"
    with pytest.raises(Refusal, match=f"row 3: {column} .* line 2"):
        answers_in(pets, content + f"cat,a,intuition,x,{first}\ndog,a,intuition,y,{second}\n")


def test_simulated_answers_are_marked_and_never_mix_with_real_ones(pets):
    answers_in(pets, HEADER + "cat,a,intuition,fur\n", simulated=True)
    with pytest.raises(Refusal, match="never mix"):
        answers_in(pets, HEADER + "cat,b,intuition,paw\n")
    assert list(Answer.objects.values_list("simulated", flat=True)) == [True]
    assert pets.participants.count() == 1


def test_a_file_with_only_a_header_is_refused(pets):
    with pytest.raises(Refusal, match="holds no answers"):
        answers_in(pets, HEADER)
    assert not Ballot.objects.exists()


@pytest.mark.parametrize(
    ("key", "written"), [("caf\u00e9", "cafe\u0301"), ("cafe\u0301", "caf\u00e9")]
)
def test_an_ids_accents_match_in_either_unicode_form(pets, key, written):
    add_item(pets, key)
    answers_in(pets, f"{HEADER}{written},a,intuition,cup\n")
    assert stored_answers(pets) == [(key, "a", ["cup"])]


def test_an_intuition_answer_with_no_keyword_is_pointed_out(pets):
    warnings = answers_in(pets, HEADER + "cat,a,intuition,\n")["warnings"]
    assert warnings[0] == "answers.csv, row 2: an answer with no keyword."


@pytest.mark.parametrize(
    ("keys", "written"),
    [(["000000397133"], "397133"), (["007"], "7.0"), (["7"], "007"), (["7", "007"], "7")],
)
def test_an_id_is_found_without_its_leading_zeros(pets, keys, written):
    for key in keys:
        add_item(pets, key)
    answers_in(pets, f"{HEADER}{written},a,intuition,cup\n")
    assert stored_answers(pets) == [(keys[0], "a", ["cup"])]


def test_a_number_that_fits_two_items_or_none_is_refused_with_real_ids(pets):
    add_item(pets, "07")
    add_item(pets, "007")
    with pytest.raises(Refusal, match="2 items have the number “7”, such as “07” and “007”"):
        answers_in(pets, HEADER + "7,a,intuition,cup\n")
    with pytest.raises(Refusal, match="Ids here include “cat” and “dog”"):
        answers_in(pets, HEADER + "70,a,intuition,cup\n")


@pytest.mark.parametrize(
    "path", ["{}/1.jpg", "C:\\photos\\{}\\1.JPG", "./{}/1.jpg", "https://x.example/{}/1.jpg?s=1"]
)
def test_a_path_finds_the_photo_in_its_own_folder(pets, path):
    for key in ("dog", "pup"):
        pets.items.filter(key=key).update(extra={"folder": f"{key}s"})
    rows = [f"{path.format(key + 's')},a,intuition,{key}\n" for key in ("dog", "pup")]
    answers_in(pets, HEADER + "".join(rows))
    assert stored_answers(pets) == [("dog", "a", ["dog"]), ("pup", "a", ["pup"])]


def test_a_path_in_another_folder_is_another_photo(pets):
    rows = "cats/tabby.jpg,a,intuition,fur\nrugs/tabby.jpg,a,intuition,wool\n"
    with pytest.raises(Refusal, match="in different folders"):
        answers_in(pets, HEADER + rows)
    pets.items.filter(key="cat").update(extra={"folder": "cats"})
    assert answers_in(pets, HEADER + rows, skip_unknown=True)["skipped"] == 1
    assert stored_answers(pets) == [("cat", "a", ["fur"])]


@pytest.mark.parametrize("heading", ["keyword", "tags"])
@pytest.mark.parametrize(
    ("cell", "keywords"),
    [
        ("['grey heron' 'river'\n 'reed']", ["grey heron", "river", "reed"]),
        ("""["bird's nest" 'egg']""", ["bird's nest", "egg"]),
        ("['river', 'bird']", ["river", "bird"]),
        (r'["caf\u00e9", "cup"]', ["café", "cup"]),
    ],
)
def test_a_list_from_a_data_frame_is_its_words(pets, heading, cell, keywords):
    cell = cell.replace('"', '""')
    content = f'item,participant,task,{heading}\ncat,a,intuition,"{cell}"\n'
    answers_in(pets, content, columns=[f"keyword={heading}"])
    assert stored_answers(pets) == [("cat", "a", keywords)]


@pytest.mark.parametrize("separator", ["\u060c ", "\u061b"])
def test_an_arabic_keyboard_parts_keywords_in_a_file_and_on_a_link(pets, separator):
    pets.language_tag = "ar"
    pets.save()
    cell = separator.join(words := ["قطة", "أريكة"])
    answers_in(pets, f"item,participant,tags\ncat,a,{cell}\n", columns=["keyword=tags"])
    assert stored_answers(pets)[0][2] == typed_keywords([cell], 2, pets.language) == words


def test_merged_cells_give_each_row_its_item_and_person(pets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (HEADER.strip().split(","), ["cat", "a", "intuition", "fur"], [None] * 3 + ["paw"]):
        book.active.append(row)
    for column in "ABC":
        book.active.merge_cells(f"{column}2:{column}3")
    book.save(file)
    answers_in(pets, file.getvalue(), "answers.xlsx")
    assert stored_answers(pets) == [("cat", "a", ["fur", "paw"])]


def test_a_json_list_that_is_not_label_studios_is_a_table(pets):
    content = (
        '[{"item": "cat", "participant": "a", "task": "intuition", "keyword": ["fur", "paw"]}]'
    )
    answers_in(pets, content, "answers.json")
    assert stored_answers(pets) == [("cat", "a", ["fur", "paw"])]
