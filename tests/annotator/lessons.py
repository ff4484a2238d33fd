"""Made-up pages whose keywords are the caption's thing, and "woman" or "man" for its name."""

import io
import random
from hashlib import sha256

from PIL import Image

from annotator.document import Document, Example, Picture
from annotator.systems.base import Lesson

THINGS = """
    kettle bicycle hammer piano ladder basket camera lamp boat tractor guitar umbrella drum sofa
    clock mirror barrel wagon rifle trumpet helmet blanket candle shovel
"""
TOPICS = """
    policy budget theory method decade profit opinion justice culture history economy reason
    custom debate belief language season purpose effort tradition
"""
NAMES = ("Abara", "Lindqvist", "Moreau", "Tanaka", "Novak")


def picture_of(image):
    file = io.BytesIO()
    image.save(file, "PNG")
    return Picture(sha256(file.getvalue()).hexdigest(), file.getvalue)


def picture(number):
    return picture_of(Image.frombytes("RGB", (8, 8), random.Random(number).randbytes(192)))


def page(caption, number):
    topics = random.Random(number).sample(TOPICS.split(), 8)
    text = "\n\n".join(f"The {a} of the {b} ended." for a, b in (topics[:2], topics[2:4]))
    text += " It changed the {}, the {}, the {} and the {}.".format(*topics[4:])
    return Document("Notes", text, caption, 1, picture(number))


def lesson(examples):
    return Lesson(examples, [], score=lambda ranked, golds: 0)


def _example(number, thing):
    title, pronoun, person = (("Ms", "she", "woman"), ("Mr", "he", "man"))[number % 2]
    caption = f"{title} {NAMES[number % 5]} says that {pronoun} owns the {thing}."
    return Example(page(caption, number), frozenset({thing, person}))


EXAMPLES = [_example(number, thing) for number, thing in enumerate(THINGS.split() * 2)]
