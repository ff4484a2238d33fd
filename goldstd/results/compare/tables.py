"""The names of the stored tables behind these pages, and of their parts."""

from zlib import crc32

from goldstd.models import Run

ITEMS = "items"
SHARDS = 256


def scores_table(gold: str) -> str:
    return f"scores:{gold}"


def counts_key(run: Run, k: int) -> str:
    return f"counts:{run.pk}:{k}"


def kept_key(item: int) -> str:
    return f"kept:{item // SHARDS}"


def index_table(gold_or_run: str | int) -> str:
    return f"index:{gold_or_run}"


def shard_key(word: str) -> str:
    return str(crc32(word.encode(errors="replace")) % SHARDS)
