"""Importing these modules declares their kinds of job."""

from goldstd.publish.exports.jobs import export_job  # noqa: F401
from goldstd.publish.freezing import freeze_version  # noqa: F401
from goldstd.publish.releases.jobs import make_release  # noqa: F401
from goldstd.publish.restoring import bundle_job  # noqa: F401
