"""Django's settings, from the environment variables that docs/deployment.md lists."""

import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from goldstd.site.home import home_folder, local_address, secret_key

GOLDSTD_HOME = home_folder()
GOLDSTD_URL = (os.environ.get("GOLDSTD_URL") or local_address(GOLDSTD_HOME)).rstrip("/")
GOLDSTD_URL_IS_SET = bool(os.environ.get("GOLDSTD_URL"))
# Seconds without a heartbeat after which a worker counts as dead.
GOLDSTD_WORKER_TIMEOUT = float(os.environ.get("GOLDSTD_WORKER_TIMEOUT", "20"))
# Seconds that a write waits for its turn, before the participant is told to try again.
GOLDSTD_LOCK_TIMEOUT = 5
GOLDSTD_CONTACT = os.environ.get("GOLDSTD_CONTACT", "")
GOLDSTD_ENDPOINTS = os.environ.get("GOLDSTD_ENDPOINTS", "").replace(",", " ").split()
GOLDSTD_FETCH_PRIVATE = os.environ.get("GOLDSTD_FETCH_PRIVATE") == "1"

_public = urlsplit(GOLDSTD_URL)
_https = _public.scheme == "https"
# In a wheel, the templates and static files are inside the package; in a checkout, beside it.
_package = Path(__file__).resolve().parents[1]
_assets = _package if (_package / "templates").is_dir() else _package.parent

# Lets generic classes such as `ModelForm[Study]` be written as the type checker wants them.
django_stubs_ext.monkeypatch()

DEBUG = False
SECRET_KEY = os.environ.get("GOLDSTD_SECRET_KEY") or secret_key(GOLDSTD_HOME)
_host = _public.hostname or ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", f"[{_host}]" if ":" in _host else _host]
FORCE_SCRIPT_NAME = _public.path or None
ROOT_URLCONF = "goldstd.site.urls"
# Only participants' pages are translated, and the study chooses the language, not the browser.
LOCALE_PATHS = [_package / "locale"]
TIME_ZONE = "UTC"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "goldstd.site.apps.GoldstdConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
]
MIDDLEWARE = [
    "goldstd.site.views.guard",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "goldstd.recruit.participant.views.language_middleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": [
                "django.contrib.humanize.templatetags.humanize",
                "django.templatetags.i18n",
                "django.templatetags.static",
                "goldstd.jobs.views",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

STATIC_URL = "static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600
MEDIA_ROOT = GOLDSTD_HOME / "files"
# A pool has one box for each word.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 3000
DATA_UPLOAD_MAX_NUMBER_FILES = 1000

DATABASES: dict[str, dict[str, Any]]
if os.environ.get("DATABASE_URL"):
    DATABASES = {"default": dict(dj_database_url.config())}
else:
    _file = GOLDSTD_HOME / "db.sqlite3"
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": _file}}
DATABASES["default"]["CONN_MAX_AGE"] = None
if "sqlite" in str(DATABASES["default"]["ENGINE"]):
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": GOLDSTD_LOCK_TIMEOUT,
        # FULL: a commit is on the disk before it is acknowledged. Erased rows are overwritten.
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
        ),
    }
else:
    DATABASES["default"]["OPTIONS"] = {
        "options": f"-c lock_timeout={GOLDSTD_LOCK_TIMEOUT}s -c synchronous_commit=on",
        "connect_timeout": 10,
        **DATABASES["default"].get("OPTIONS", {}),
    }

CELERY_BROKER_URL = (
    os.environ.get("CELERY_BROKER_URL") or f"sqla+sqlite:///{GOLDSTD_HOME / 'broker.sqlite3'}"
)

LOGIN_URL = "login"
LOGIN_REDIRECT_URL = "studies"
LOGOUT_REDIRECT_URL = "login"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

CSRF_FAILURE_VIEW = "goldstd.site.views.stale_form"
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "goldstd_session", "goldstd_csrf"
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = _public.path or "/"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
# A shared site also answers at its own port, where no tunnel limits an upload. See `guard`.
GOLDSTD_IS_SHARED = _host.endswith(".trycloudflare.com")
SECURE_SSL_REDIRECT = _https and not GOLDSTD_IS_SHARED
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
if _https:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_HOST = _public.netloc
    SECURE_REDIRECT_EXEMPT = [r"healthz$"]
    SECURE_HSTS_SECONDS = int(os.environ.get("GOLDSTD_HSTS_SECONDS") or 0)
# These ask for HSTS, which binds every site on the host. An app that is often one path on a
# university's host has no business deciding that.
SILENCED_SYSTEM_CHECKS = ["security.W004", "security.W005", "security.W021"]

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["goldstd.web.tokens.ResearcherToken"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "goldstd.web.tokens.AlwaysJson",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_METADATA_CLASS": None,  # The schema describes the API, so OPTIONS need not.
    "EXCEPTION_HANDLER": "goldstd.web.routes.show_refusals",
    # `?format=` is ours: it names an export's or a table's format.
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "goldstd",
    "DESCRIPTION": (
        "Studies, items, runs, jobs, links, results and exports; and taking part.\n\n"
        f"**Make a token** on [your account page]({GOLDSTD_URL}/account/), and send it with each "
        "request as `Authorization: Bearer TOKEN`. To try requests here, give it under Authorize."
    ),
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": [],  # Choices stay with their fields, so they need no names.
    "SERVERS": [{"url": GOLDSTD_URL}],
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # Its advice names a setting that is not ours. The page says what to do.
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}
