"""What the systems know beyond the page: idf, relatedness, co-occurrence and picture words."""

from annotator.knowledge.base import PICTURE_WORDS, Knowledge, load_knowledge
from annotator.knowledge.build import build_knowledge
from annotator.knowledge.postings import KnowledgeError

__all__ = ["PICTURE_WORDS", "Knowledge", "KnowledgeError", "build_knowledge", "load_knowledge"]
