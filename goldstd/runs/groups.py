"""The built-in systems by where they come from, for the researcher who chooses among them."""

from annotator.systems import NAMES

_OF_2009 = ("sem", "lex", "sal", "pic", "combined", "doctitle", "tfidf")
_OF_2008 = ("lavrenko03", "extmodel")


GROUPS = (  # A title, a summary and the names.
    (
        "From the 2009 paper (Leong and Mihalcea)",
        "They pick words from the page's text, never see the image, and need no training.",
        _OF_2009,
    ),
    (
        "From the 2008 paper (Feng and Lapata)",
        "They learn from the train split's captions which words go with which images.",
        _OF_2008,
    ),
    (
        "Ours",
        "Simple baselines, learners that combine many cues, and pretrained image models.",
        tuple(name for name in NAMES if name not in _OF_2009 + _OF_2008),
    ),
)
