"""The real SigLIP on a few photos, and a tiny one with random weights for the rest."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from threading import Barrier

import numpy as np
import pytest
from PIL import Image
from skimage import data

from annotator.document import Document, Picture
from annotator.fusion import gallery
from annotator.fusion.gallery import picturable_nouns
from annotator.knowledge import load_knowledge
from annotator.systems import get_system
from annotator.systems.base import Setup
from annotator.text import normalise
from annotator.vision import embeddings
from annotator.vision.embeddings import Embeddings, ModelUnavailable, load_embeddings
from annotator.vision.vector_store import stored_vectors
from annotator.vlm import Reply, local
from tests.annotator.lessons import EXAMPLES, lesson, page, picture, picture_of
from tests.outside import missing

SIGLIP, FUSION_VISION = get_system("siglip"), get_system("fusion-vision")


@pytest.fixture(scope="module")
def setup():
    return Setup(load_knowledge(), parameters={"vocabulary": 4})


@pytest.fixture(scope="module")
def extra():
    if reason := embeddings.missing():
        missing(reason)


@pytest.fixture
def cold(extra, tmp_path, monkeypatch):
    """No vector is stored yet; everything else in the cache stays."""
    monkeypatch.setattr(embeddings, "cache_folder", lambda *parts: tmp_path)


@pytest.fixture(scope="module")
def tiny_folder(extra, tmp_path_factory):
    import torch
    from tokenizers import Tokenizer, models
    from transformers import SiglipConfig, SiglipModel

    folder = tmp_path_factory.mktemp("tiny")
    size = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1}
    size["num_attention_heads"] = 2
    text, vision = size | {"vocab_size": 32}, size | {"image_size": 8, "patch_size": 4}
    torch.manual_seed(0)
    SiglipModel(SiglipConfig(text_config=text, vision_config=vision)).save_pretrained(folder)
    letters = {token: n for n, token in enumerate(["</s>", *"abcdefghijklmnopqrstuvwxyz"])}
    Tokenizer(models.BPE(letters, [])).save(str(folder / "tokenizer.json"))
    return folder


@pytest.fixture
def tiny(tiny_folder, cold, monkeypatch):
    monkeypatch.setenv("GOLDSTD_SIGLIP", str(tiny_folder))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("photo", "word"),
    [(data.chelsea, "cat"), (data.coffee, "coffee"), (data.astronaut, "astronaut")],
)
def test_the_real_model_names_what_a_photo_shows(photo, word, setup, cold):
    text = "The violin, the cat, the coffee and the astronaut."
    document = Document("", text, picture=picture_of(Image.fromarray(photo())))
    words = SIGLIP.rank(document, setup).words
    assert words[0] == word
    assert set(words) == {"violin", "cat", "coffee", "astronaut", *picturable_nouns()[:4]}


@pytest.mark.slow
def test_a_words_vector_is_the_same_in_any_company(extra):
    encode = load_embeddings()._network.encode_words
    among_others = encode(["dog", "a very long name for a thing " * 20, "cat"])
    np.testing.assert_array_equal(encode(["cat"])[0], among_others[2])


@pytest.mark.slow
def test_the_vectors_of_words_are_the_models_own(cold):
    import torch
    from tokenizers import Tokenizer
    from transformers import SiglipModel

    words, name = (
        ["kettle", "hot dog", "a very long name for a thing " * 3],
        embeddings.DEFAULT_MODEL,
    )
    tokenizer = Tokenizer.from_file(str(embeddings._download(name) / "tokenizer.json"))
    tokenizer.enable_padding(length=64, pad_id=1)
    rows = torch.tensor([tokenizer.encode(f"a photo showing {word}").ids for word in words])
    with torch.no_grad():
        theirs = SiglipModel.from_pretrained(name).text_model(rows).pooler_output
    theirs = torch.nn.functional.normalize(theirs).numpy()
    np.testing.assert_allclose(load_embeddings().of_words(words), theirs, atol=1e-5)


def test_a_stored_model_that_learnt_with_estimated_vectors_still_ranks(setup, tiny):
    model, unseen = FUSION_VISION.learn(lesson(EXAMPLES[::2]), setup), page("A violin.", 100)
    assert not {"least_chance", "vlm"} & set(model.chosen)  # As in release one.
    quick = {"image_model": load_embeddings().fingerprint + "-quick"}
    stored = replace(model, chosen={**model.chosen, **quick})
    expected = FUSION_VISION.rank(unseen, replace(setup, model=model))
    assert FUSION_VISION.rank(unseen, replace(setup, model=stored)) == expected


def test_an_image_is_prepared_as_the_models_own_processor_does(tiny_folder, tiny):
    import torch
    from transformers import SiglipImageProcessorPil, SiglipModel

    image = Image.fromarray(data.coffee())
    pixels = SiglipImageProcessorPil(size={"height": 8, "width": 8})(image, return_tensors="pt")
    with torch.no_grad():
        [expected] = SiglipModel.from_pretrained(tiny_folder).vision_model(**pixels).pooler_output
    found = load_embeddings().of_picture(picture_of(image))
    np.testing.assert_allclose(found, (expected / expected.norm()).numpy(), atol=1e-5)


def test_a_copy_of_the_model_reuses_the_stored_vectors(tiny_folder, tiny, tmp_path):
    first = load_embeddings()
    vector = first.of_picture(picture(0))
    second = Embeddings(shutil.copytree(tiny_folder, tmp_path / "copy"))
    unreadable = Picture(picture(0).sha256, read=lambda: pytest.fail("computed again"))
    assert second.fingerprint == first.fingerprint
    np.testing.assert_array_equal(second.of_picture(unreadable), vector)


def test_workers_that_compute_a_vector_at_once_all_get_the_same_one(tmp_path):
    all_computing = Barrier(4)

    def work(number):
        def compute(keys):
            all_computing.wait(timeout=60)
            return np.full((len(keys), 2), number, dtype=np.float32)

        return stored_vectors(tmp_path / "vectors", ["cat", "dog", "cat"], compute).tolist()

    with ThreadPoolExecutor(4) as pool:
        first, *others = pool.map(work, range(4))
    assert np.shape(first) == (3, 2)
    assert others == [first] * 3


@pytest.mark.parametrize("with_text", ["all", "half", "none"])
def test_fusion_vision_takes_keywords_from_the_image_that_looks_alike(setup, tiny, with_text):
    # Only the image tells "sun" from "sea": each page has a noisy red or blue one.
    def coloured(example, number):
        red = number // 2 % 2
        pixels = np.random.default_rng(number).integers(0, 150, (8, 8, 3), dtype=np.uint8)
        pixels[..., 0 if red else 2] += 105
        document = replace(example.document, picture=picture_of(Image.fromarray(pixels)))
        if with_text == "none" or (with_text == "half" and number % 2 == 0):
            document = Document("", "", picture=document.picture)
        return replace(example, document=document, keywords={"sun" if red else "sea"})

    examples = [coloured(example, number) for number, example in enumerate(EXAMPLES)]
    taught = replace(setup, model=FUSION_VISION.learn(lesson(examples), setup))
    for number, word in ((100, "sea"), (102, "sun")):
        ranking = FUSION_VISION.rank(coloured(EXAMPLES[0], number).document, taught)
        assert ranking.words[0] == word
        assert [neighbour.words for neighbour in ranking.neighbours] == [(word,)] * 5
        assert {neighbour.sha256 for neighbour in ranking.neighbours} <= taught.model.image_hashes
        assert 0 < sum(neighbour.weight for neighbour in ranking.neighbours) <= 1

    other = replace(taught.model, chosen={**taught.model.chosen, "image_model": "another"})
    with pytest.raises(ValueError, match="image_model = another"):
        FUSION_VISION.rank(page("A violin.", 100), replace(taught, model=other))


def test_with_vlm_it_learns_to_trust_a_description_and_asks_for_each_once(
    setup, tiny, tmp_path, monkeypatch
):
    # Each keyword occurs once, and on no page, so only a description can supply it.
    numbered = {picture(n).sha256: noun for n, noun in enumerate(picturable_nouns()[100:300])}
    asked = []

    def ask(questions, go_on, *, in_batches):
        for question in questions:
            asked.append(question)
            yield question, Reply(f"The {numbered[question.picture.sha256]}.", "", 0, 0, False)

    monkeypatch.setattr(local, "ask", ask)
    monkeypatch.setattr(gallery, "cache_folder", lambda *parts: tmp_path)
    examples = [replace(e, keywords={numbered[e.document.picture.sha256]}) for e in EXAMPLES]
    described = replace(setup, parameters=setup.parameters | {"vlm": True})
    model, unseen = FUSION_VISION.learn(lesson(examples), described), page("A violin.", 100)
    for _ in range(2):
        words = FUSION_VISION.rank(unseen, replace(described, model=model)).words
        assert words[0] == numbered[unseen.picture.sha256]
    assert len(asked) == len(examples) + 1
    with pytest.raises(ValueError, match="learnt with vlm = True"):
        FUSION_VISION.rank(unseen, replace(setup, model=model))


def test_a_page_without_an_image_gets_no_keywords(setup):
    assert SIGLIP.rank(Document("", "A cat."), setup).words == []


def test_without_the_extra_the_systems_say_how_to_get_it(monkeypatch):
    monkeypatch.setattr(embeddings, "find_spec", lambda name: None)
    assert 'pip install ".[vision]"' in SIGLIP.missing()
    assert FUSION_VISION.missing() == SIGLIP.missing()
    with pytest.raises(ModelUnavailable, match="vision extra"):
        load_embeddings()


def test_a_folder_without_the_model_is_named_with_what_it_lacks(extra, tmp_path, monkeypatch):
    (tmp_path / "config.json").touch()
    monkeypatch.setenv("GOLDSTD_SIGLIP", str(tmp_path))
    assert f"{tmp_path}, which has no tokenizer.json, model.safetensors" in SIGLIP.missing()


def test_the_vocabulary_is_visible_things_in_normal_form():
    nouns = picturable_nouns()
    assert {"woman", "kettle", "building"} <= set(nouns[:1000])
    assert not {"idea", "photo", "women", "someone", "shit"} & set(nouns)
    assert [normalise(noun) for noun in nouns] == list(dict.fromkeys(nouns))
