from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.text import get_language, normalise
from annotator.text.replies import NotUnderstood, described_keywords, listed_keywords, one_keyword

DOG_BALL_GRASS = [
    "dog, ball, grass",
    "Dog; Balls; Grass.",
    "1. dog\n2. ball\n3. grass",
    "1) A dog\r\n2) A ball\r\n3) The grass",
    "1.dog\n2.ball\n3.grass",
    "(1) dog\n(2) ball\n(3) grass",
    "- dog\n* ball\n• grass",
    "#dog #ball #grass",
    "a dog, a ball, and grass",
    "a dog, a ball and the grass",
    "dog, ball, grass, etc.",
    '"dog", "ball", "grass"',
    "Keywords: dog, ball, grass",
    "**Keywords:** *dog*, `ball`, __grass__",
    '["dog", "ball", "grass"]',
    "['dog', 'ball', 'grass']",
    '```json\n{"description": "A pet at play", "keywords": ["a dog", "ball", "grass"]}\n```',
    '[{"keyword": "dog", "score": 0.9}, {"keyword": "ball"}, {"keyword": "grass"}]',
    '{"keywords": "dog, ball, grass"}',
    '{\n  "keywords": [\n    "dog",\n    "ball",\n    "grass",\n  ]\n}',
    "Sure! Here are three keywords for the image:\n\ndog, ball, grass\n\nI hope this helps!",
    "Sure, here are the keywords: dog, ball, grass. Let me know if you need more.",
    "dog, ball, grass\n\nNote: the breed, age and owner are unclear.",
    "dog, ball, grass\n---\nWould you like more?",
    "<think>A cat? No.\n1. cat</think>\ndog, ball, grass",
    "Perhaps a cat, or a fox.</think>dog, ball, grass",
    "<answer>dog, ball, grass</answer><|im_end|>",
    "dog, Dogs, a dog, ball, grass",
    "<|channel>thought\nA pet. Maybe a fox, a wolf.\n<channel|>dog, ball, grass",
    "◁think▷Perhaps a fox, or a wolf.◁/think▷dog, ball, grass",
    "[THINK]fox, wolf[/THINK]dog, ball, grass",
    "<|channel|>analysis<|message|>fox<|end|><|channel|>final<|message|>dog, ball, grass",
    "<think>fox</think><|begin_of_box|>dog, ball, grass<|end_of_box|>",
    "Title: Play\nDescription: A pet runs, barking.\nKeywords: dog, ball, grass",
    "Title:\nPlay time\n\nKeywords:\ndog, ball, grass\n\nDescription:\nA pet, running",
    "## Title\nPlay\n## Keywords\n- dog\n- ball\n- grass (green)",
    "['dog' 'ball'\n 'grass']",
    "[('dog', 0.9), ('ball', 0.5), ('grass', 0.1)]",
    '{"keywords": ["dog, ball, grass"]}',
    "dog, ball,\ngrass",
    "dog، ball، grass",
]


@pytest.mark.parametrize("reply", DOG_BALL_GRASS)
def test_however_a_list_is_dressed_it_gives_the_same_keywords(reply):
    assert listed_keywords(reply) == ["dog", "ball", "grass"]


@pytest.mark.parametrize(
    "word",
    [
        "vitamin a",
        "3d printer",
        "4x4",
        "747",
        "1950s car",
        "2.5 inch disk",
        "7-eleven",
        "35 mm film",
        "a-frame",
        "t-shirt",
        "a cappella",
        "the hague",
        "c++",
        "black and white",
        "hepatitis a vaccine",
        "route 66",
        "st. louis",
        "note",
        "tag",
        "label",
        "theatre",
        "i-beam",
        "ok sign",
        "sure thing",
        "9/11",
        "10:30",
        "u.s. flag",
        "statue of liberty",
        "man in a hat",
        "rock and roll",
        "keyword",
        "100 metres",
    ],
)
def test_a_keyword_that_only_looks_dressed_stays(word):
    assert one_keyword(word) == normalise(word)
    assert listed_keywords(f"1. {word}\n2. dog") == [normalise(word), "dog"]


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "???",
        "a) dog\nb) ball\nc) grass",
        "1. dog 2. ball 3. grass",
        "dog | ball | grass",
        "## Keywords\n\n1. **Dog** - the main subject\n2. **Ball**: a toy\n3. Grass (green)",
        "**Objects:**\n- dog\n- ball\n\n**Setting:**\n- grass",
        "| # | Keyword | Why |\n|---|---|---|\n| 1 | dog | big |\n| 2 | ball | red |\n"
        "|3|grass|wet|",
        '{"keywords": ["dog", "ball", "grass"',
        "Here are some keywords.\n- dog\n- ball\n- grass\n"
        "These keywords cover the scene, its mood.",
        "Based on the image, the keywords are dog, ball, grass.",
        "The image shows a dog, a ball, and grass.",
        "I see no image",
        "No image provided",
        "None",
        "N/A",
        "Unable to process image",
        "I'm glad to help, but no picture came through. What does it show?",
        "Lo siento, no puedo ver la imagen.",
        "Je ne vois aucune image",
        "抱歉，我无法看到图片。",
        "I can't see it, but here are some generic keywords: nature, outdoor",
        "Possible reasons:\n- broken link\n- wrong format",
        '{"keywords": ["no image provided"]}',
        '{"keywords": ["sorry", "cannot see"]}',
        '{"error": "quota"}',
        '{"title": "Play", "mood": "happy"}',
        "**Clothing:** suit, tie",
        "Keywords:\nClothing: suit, tie\nSetting: office",
        "**Animals**\ndog, cat",
        "Animals\n- dog\n- cat",
        "- Animals\n  - dog\n  - cat",
        "<seed:think>fox, wolf</seed:think>dog",
        "A dog runs.",
        "A dog, running in a park, with a ball",
        "Image not clear",
        "A living area with a television and a table",
        '{"width": 640, "height": 480}',
        '[{"error": "quota"}]',
        "A plump, striped cat lies on a sofa.",
        "dog, ball\n\nWait, it may be a fox.",
        "dog 0.9, ball 0.5",
        "dog, " * 30_000,
        "I'm sorry, but I can't help with that.",
        "I cannot see an image. Please upload one.",
        "<think>dog, ball, and then it was cut off",
        "[" * 50_000,
    ],
    ids=lambda reply: reply[:20],
)
def test_anything_else_is_not_understood(reply):
    with pytest.raises(NotUnderstood):
        listed_keywords(reply)


def test_only_json_can_say_that_there_is_no_keyword():
    assert listed_keywords('{"keywords": []}') == []


@pytest.mark.parametrize("reply", ["dog, ball, gra", '{"keywords": ["dog", "ball", "gra'])
def test_a_list_that_was_cut_off_loses_its_last_entry(reply):
    assert listed_keywords(reply, cut_off=True) == ["dog", "ball"]


def test_a_description_loses_its_reasoning_markup_and_remarks():
    reply = "<think>A cat?</think>Sure! Here is a caption:\n**Two dogs** run. Hope this helps!"
    assert described_keywords(reply, "nouns") == ["dog"]


@pytest.mark.parametrize(
    "reply", ["I don't see a picture, only a placeholder.", "<think>A cat", "…"]
)
def test_a_refusal_is_no_description(reply):
    with pytest.raises(NotUnderstood):
        described_keywords(reply, "nouns")


@given(st.text('abT1. ,:-*#|\n[]{}"<>/()'))
def test_any_text_gives_distinct_keywords_in_normal_form_or_is_not_understood(reply):
    with suppress(NotUnderstood):
        words = listed_keywords(reply)
        assert words == list(dict.fromkeys(filter(None, map(normalise, words))))


@pytest.mark.parametrize(
    ("tag", "words", "replies"),
    [
        (
            "zh",
            ["狗", "网球", "金毛寻回犬"],
            [
                "狗、网球、金毛寻回犬。",
                "狗，网球，金毛寻回犬",
                "狗 网球 金毛寻回犬",
                "好的，以下是这张图片的关键词：\n1、狗\n2、网球\n3、金毛寻回犬\n希望对你有帮助！",
                "**关键词：** 狗；网球；金毛寻回犬",
                "（1）狗\n（2）网球\n（3）金毛寻回犬",
                "一、狗\n二、网球\n三、金毛寻回犬",
                '{"keywords": ["狗、网球、金毛寻回犬"]}',
            ],
        ),
        (
            "ja",
            ["男の子", "ゴールデンレトリバー", "芝生"],
            [
                "キーワード：男の子、ゴールデンレトリバー、芝生",
                "以下の通りです：\n・男の子\n・ゴールデンレトリバー\n・芝生",
                "①男の子\n②ゴールデンレトリバー\n③芝生",
                "１．男の子\n２．ゴールデンレトリバー\n３．芝生",
            ],
        ),
        (
            "ar",
            ["كلب", "كرة قدم", "عشب"],
            ["الكلمات المفتاحية: كلب، كرة قدم، عشب.", "١- كلب\n٢- كرة قدم\n٣- عشب"],
        ),
        (
            "es",
            ["año", "pelota de tenis", "a caballo"],
            ["¡Claro! Aquí tienes las palabras clave:\n\naño, pelota de tenis, a caballo"],
        ),
        ("it", ["i bambini", "palla", "the verde"], ["i bambini, palla, the verde"]),
    ],
)
def test_an_ordinary_list_is_understood_in_any_language(tag, words, replies):
    language = get_language(tag)
    for reply in replies:
        found = listed_keywords(reply, language, several=True)
        assert found == list(map(language.normalise, words)), reply


@pytest.mark.parametrize(
    ("tag", "reply"),
    [
        ("en", "Too blurry"),
        ("en", "Unclear"),
        ("en", '{"keywords": ["too blurry"]}'),
        ("es", "Lo siento"),
        ("es", "Imagen borrosa"),
        ("es", "Lo siento, no puedo, de verdad"),
        ("es", "La imagen muestra un perro, una pelota, césped"),
        ("es", "Error: imagen borrosa"),
        ("nl", "Het spijt me, dat lukt niet"),
        ("zh", "无法识别"),
        ("zh", "图片太模糊"),
        ("zh", '{"keywords": ["图片太模糊"]}'),
        ("zh", "一只狗在草地上奔跑，旁边放着红色的球"),
        ("zh", "图中有狗、球、草地。"),
        ("zh", "1、狗 2、球 3、草地"),
        ("ja", "申し訳ありませんが、お手伝いできません。"),
        ("ja", "犬が公園で、ボールと、遊んでいる"),
        ("ar", "عذرًا، لا أستطيع، حاول لاحقا"),
        ("ar", "الصورة غير واضحة"),
        ("th", "สุนัขกำลังวิ่งอยู่ในสวนสาธารณะกับลูกบอล"),
    ],
)
def test_a_remark_is_never_taken_for_the_list_that_was_asked_for(tag, reply):
    with pytest.raises(NotUnderstood):
        listed_keywords(reply, get_language(tag), several=True)


def test_a_lone_keyword_stands_where_no_list_was_asked_for_but_a_sentence_does_not():
    assert listed_keywords("网球拍", get_language("zh")) == ["网球拍"]
    for reply in ("一只狗在草地上奔跑", "无法识别"):
        with pytest.raises(NotUnderstood):
            listed_keywords(reply, get_language("zh"))


def test_only_normaliser_1_takes_an_article_from_a_system_that_it_leaves_to_people():
    old, spanish = get_language("en", 1), get_language("es")
    assert (one_keyword("A dog", old), old.normalise("A dog")) == ("dog", "a dog")
    assert one_keyword("A dog") == normalise("A dog") == "dog"
    assert one_keyword("a caballo", spanish) == "a caballo"
