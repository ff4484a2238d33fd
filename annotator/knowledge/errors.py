class KnowledgeError(Exception):
    """A knowledge base cannot be built or read. The message says why, and is meant for the user."""
