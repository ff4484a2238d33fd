"""Celery tasks, each of which is declared beside its work, and what those of others call on."""

from goldstd.recruit import erasure as erasure
from goldstd.recruit import opening as opening
from goldstd.recruit import quality as quality
from goldstd.recruit.prolific import syncing as syncing
