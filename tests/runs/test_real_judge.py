"""The small SmolVLM as a judge."""

import hashlib
import json
from dataclasses import replace

import pytest
from skimage import data

from annotator.document import Picture
from annotator.vision.embeddings import ModelUnavailable
from annotator.vlm import NoReply, Question, local
from tests.factories import add_run
from tests.outside import missing
from tests.runs.test_real_models import SMALL, add_photo, jpeg

pytestmark = pytest.mark.slow


@pytest.fixture
def network():
    if reason := local.missing():
        missing(reason)
    return local._load(SMALL)


def about(photo, *words):
    picture = Picture(hashlib.sha256(photo).hexdigest(), lambda: photo)
    return Question("", SMALL, local.JUDGE_PROMPT, picture, 1, 0, 0, words=words)


def answers(*questions):
    return dict(local.ask(questions, lambda: True, in_batches=True))


def test_it_reads_the_image_once_for_all_words_and_passes_over_a_damaged_one(network):
    cat, damaged = about(jpeg(data.chelsea()), "cat", "fire engine", "fur"), about(b"no", "cat")
    model, looks, lengths = network._model.model, [], []
    with (
        model.vision_model.register_forward_hook(lambda *_: looks.append(1)),
        model.text_model.norm.register_forward_hook(lambda *io: lengths.append(io[2].shape[1])),
    ):
        replies = answers(damaged, cat)
    assert json.loads(replies[cat].text) == {"cat": True, "fire engine": False, "fur": True}
    assert isinstance(replies[damaged], NoReply)
    assert len(looks) == 1
    assert [length > model.image_seq_len for length in lengths] == [True, False, False, False]


def test_a_words_odds_are_those_of_asking_about_it_alone(network):
    question = about(jpeg(data.coffee()), "cup", "<image> {word}", "red saucer", "zebra")
    odds = network.log_odds(question)
    assert network.log_odds(replace(question, words=("zebra",))) == {"zebra": odds["zebra"]}
    whole = network.encode(replace(question, text=question.text.format(word="red saucer")))
    logits = network._model(**whole).logits[0, -1].detach()
    yes, no = network._processor.tokenizer.encode(" Yes No", add_special_tokens=False)
    rounding = 0.01 if logits.element_size() == 4 else 0.5
    assert odds["red saucer"] == pytest.approx(float(logits[yes] - logits[no]), abs=rounding)


def test_a_model_of_another_kind_is_refused(network, monkeypatch):
    monkeypatch.setattr(network._model.config, "model_type", "llava")
    with pytest.raises(ModelUnavailable, match="only SmolVLM can"):
        answers(about(jpeg(data.coffee()), "cup"))


def test_the_command_stores_its_ticks(network, study, command):
    add_photo(study, "cat", data.chelsea())
    add_run(study, "alpha", {study.items.get(): ["cat", "bicycle"]})
    command("judge", f"--set=model={SMALL}")
    assert study.judges.get().judgements.get().fits == {"cat": True, "bicycle": False}
