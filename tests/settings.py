"""The product's settings, in a home that is thrown away."""

import atexit
import os
import shutil
import tempfile
from urllib.parse import urlsplit

os.environ["GOLDSTD_HOME"] = tempfile.mkdtemp(prefix="goldstd-test-")
# No test may reach the developer's own site or Prolific account.
for name in ("GOLDSTD_URL", "PROLIFIC_TOKEN", "PROLIFIC_URL"):
    os.environ.pop(name, None)
# Tests that run side by side would otherwise take each other's messages.
if broker := os.environ.get("CELERY_BROKER_URL"):
    number = os.environ.get("PYTEST_XDIST_WORKER", "gw0").removeprefix("gw")
    os.environ["CELERY_BROKER_URL"] = urlsplit(broker)._replace(path=number).geturl()
# The other cores are for the other tests.
for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")
# Playwright's event loop would make Django refuse queries.
os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
atexit.register(shutil.rmtree, os.environ["GOLDSTD_HOME"], ignore_errors=True)

from goldstd.site.settings import *  # noqa: E402, F403
from goldstd.site.settings import DATABASES, GOLDSTD_HOME  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, as in production: threads cannot share a database in memory.
    DATABASES["default"]["TEST"] = {"NAME": GOLDSTD_HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
