"""Importing these modules declares their kinds of job."""

from goldstd.exchange.bundle.restoring import bundle_job  # noqa: F401
from goldstd.exchange.exports.stored import export_job  # noqa: F401
from goldstd.release.tasks import make_release  # noqa: F401
from goldstd.results.versions.tasks import freeze_version  # noqa: F401
