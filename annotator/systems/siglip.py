"""Zero-shot keywords: the words whose SigLIP vectors (Zhai et al. 2023) best match the image's."""

from annotator import fusion
from annotator.document import Document, Ranking
from annotator.systems.base import Setup, System, best_first
from annotator.vision.embeddings import embed_picture, load_embeddings, missing


def rank(document: Document, setup: Setup) -> Ranking:
    from annotator.fusion import gallery  # too slow to import for a list of names
    from annotator.fusion.pages import read

    if document.picture is None:
        return Ranking(())
    settings = SYSTEM.settings(setup.parameters)
    groups = gallery.words_to_match(read(document, setup), load_embeddings(), settings)
    return best_first(gallery.cosines(groups, embed_picture(document.picture)))


SYSTEM: System = System(
    name="siglip",
    summary="Everyday nouns, and the item's own words, that an image model sees in the picture.",
    rank=rank,
    version=2,
    parameters=fusion.WORDS_TO_MATCH,
    prepare=embed_picture,
    slow=True,
    missing=missing,
)
