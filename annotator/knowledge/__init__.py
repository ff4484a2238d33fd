"""What the systems know beyond the page: idf, relatedness, co-occurrence and picture words."""

from annotator.knowledge.base import Knowledge, load_knowledge
from annotator.knowledge.build import build_knowledge
from annotator.knowledge.errors import KnowledgeError
from annotator.knowledge.picture_words import PICTURE_WORDS

__all__ = ["PICTURE_WORDS", "Knowledge", "KnowledgeError", "build_knowledge", "load_knowledge"]
