from pathlib import Path

from annotator.knowledge import KnowledgeError, build_knowledge
from goldstd.core.errors import Refusal
from goldstd.core.options import option
from goldstd.management.base import GoldstdCommand
from goldstd.runs.request import knowledge_folder


class Command(GoldstdCommand):
    help = "Build a knowledge base from a Wikipedia dump or JSON Lines (title, text)."
    needs_database = False

    def run(
        self,
        *,
        name: str = option(positional=True),
        source: Path = option(positional=True),
        frequencies: Path | None = option(None, "Document counts for idf, such as the BNC's."),
    ) -> None:
        name = name.lower()
        try:
            with self.progress_bar() as progress:
                build_knowledge(source, knowledge_folder(name), progress, frequencies)
        except KnowledgeError as error:
            raise Refusal(str(error)) from None
        self.stdout.write(f"Built. Use it with: goldstd run_systems STUDY --knowledge {name}")
