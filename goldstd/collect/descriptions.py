"""Answers whose keywords were extracted from a description, and not typed as keywords."""

from goldstd.collect.imported import not_undone
from goldstd.models import Study


def descriptions_notice(study: Study) -> str:
    """The sentence that pages, exports and the methods paragraph carry. Empty if there are none."""
    answers = not_undone(study).filter(ballot__task="intuition")
    if not answers.exclude(description="").exists():
        return ""
    which = "some" if answers.filter(description="").exists() else "the"
    return (
        f"The keywords of {which} intuition answers were extracted automatically from "
        "descriptions that people wrote of the image, each description counting as one person."
    )
