"""The job kinds, each of which is declared beside its work."""

from goldstd.recruit import erasure as erasure
from goldstd.recruit import opening as opening
from goldstd.recruit import quality as quality
