import pytest
from django.urls import reverse
from selectolax.lexbor import LexborHTMLParser

from tests.factories import add_item, add_run, answer, open_context


@pytest.fixture
def visit(researcher, study, work):
    """Open a page of the study, let the jobs that it queues finish, and parse it afresh."""

    def visit(name, *arguments, **query):
        address = reverse(name, args=[study.name, *arguments])
        researcher.get(address, query)
        work()
        assert not study.jobs.filter(state="failed").exists()
        response = researcher.get(address, query)
        assert response.status_code == 200
        return LexborHTMLParser(response.text)

    return visit


@pytest.fixture
def ask(api, study, work):
    """The same for the API."""

    def ask(path, **query):
        address = f"/api/v1/studies/{study.name}/{path}"
        api.get(address, query)
        work()
        response = api.get(address, query)
        assert response.status_code == 200, response.data
        return response.json()

    return ask


@pytest.fixture
def pets(study):
    """Three test images with both golds and two systems, and a training image with neither."""
    dog = add_item(study, "dog", title="Dog", caption="A dog with a ball.", alt="A pup on grass.")
    cat, bird = (add_item(study, key, title=key.title()) for key in ("cat", "bird"))
    fish = add_item(study, "fish", title="Fish", split="train")
    lex = {
        dog: ["dog", "park", "ball", "owner"],
        cat: ["cat", "milk"],
        bird: ["sky"],
        fish: ["sea"],
    }
    add_run(study, "lex", lex, built_in="lex")
    add_run(study, "mine", {dog: ["leash", "dog"], bird: ["bird", "nest"]})
    answer(dog, "intuition", ["dog", "ball"], ["Dogs", "grass"], ["dog"], ["pup"], ["grass"])
    answer(cat, "intuition", *[["cat", "milk"]] * 4, ["cat", "grass"])
    answer(bird, "intuition", *[["bird", "nest"]] * 5)
    open_context(study, lex_pools := {item: lex[item] for item in (dog, cat, bird)})
    for item, pool in lex_pools.items():
        answer(item, "context", *[pool[:1]] * 4, pool[:2])
    return {item.key: item for item in (dog, cat, bird, fish)}
