"""Django's settings, from the environment variables that docs/deployment.md lists."""

import os
import sqlite3
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import django_stubs_ext

from knoblab_core.errors import UserError
from knoblab_core.home import home, secret_key

django_stubs_ext.monkeypatch()

HOME = home()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
URL = os.environ.get("KNOBLAB_URL", "").rstrip("/")
REDIS_URL = os.environ.get("REDIS_URL", "")
PROXY = os.environ.get("KNOBLAB_PROXY", "")
LEASE_SECONDS = float(os.environ.get("KNOBLAB_LEASE_SECONDS", 30))
PROLIFIC_KEYS = os.environ.get("KNOBLAB_PROLIFIC_KEYS", "https://api.prolific.com/.well-known/study/jwks.json")

_public = urlsplit(URL)
if URL and (_public.scheme not in ("http", "https") or not _public.hostname or _public.path):
    raise UserError(f"KNOBLAB_URL must look like https://rate.example.org, with no path. It is '{URL}'.")
HTTPS = _public.scheme == "https"
URL = URL.lower().removesuffix(":443" if HTTPS else ":80")  # as browsers write an origin

SECRET_KEY = secret_key(HOME)
DEBUG = False
# A proxy may send any name of its own as Host. With a public address, no link or redirect is made from that header.
ALLOWED_HOSTS = ["*"] if URL else ["localhost", "127.0.0.1", "[::1]"]
SECURE_SSL_HOST = urlsplit(URL).netloc or None
CSRF_TRUSTED_ORIGINS = [URL] if URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = HTTPS
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = HTTPS
SECURE_HSTS_SECONDS = 365 * 86400 if HTTPS else 0
SESSION_COOKIE_NAME, CSRF_COOKIE_NAME = "knoblab_session", "knoblab_csrf"
LOGIN_URL, LOGIN_REDIRECT_URL, LOGOUT_REDIRECT_URL = "sign-in", "experiments", "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000  # a draft of 100 systems sends over 60 for each

_database: Any = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "knoblab.sqlite3"}
if _address := os.environ.get("DATABASE_URL"):
    if not _address.startswith(("postgres://", "postgresql://", "sqlite:///")):
        raise UserError("DATABASE_URL must look like postgresql://user:password@host/database.")
    _database = dj_database_url.parse(_address)
if "sqlite" in _database["ENGINE"]:
    # Before these versions, a rare race between two writers could corrupt a database in WAL mode.
    _version = sqlite3.sqlite_version_info
    _wal = _version >= (3, 51, 3) or (3, 50, 7) <= _version < (3, 51) or (3, 44, 6) <= _version < (3, 45)
    _pragmas = [f"journal_mode={'WAL' if _wal else 'TRUNCATE'}", "synchronous=FULL", "secure_delete=ON"]
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 60,
        "init_command": ";".join(f"PRAGMA {pragma}" for pragma in _pragmas),
    }
else:
    # A worker that freezes inside a transaction must not keep its locks.
    _idle = f"-c idle_in_transaction_session_timeout={max(LEASE_SECONDS * 2000, 5000):.0f}"
    _database["OPTIONS"] = {"connect_timeout": 10, "options": _idle} | _database.get("OPTIONS", {})
    _database["CONN_HEALTH_CHECKS"] = True
DATABASES = {"default": _database | {"CONN_MAX_AGE": None}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "knoblab_core",
    "knoblab_generation",
    "knoblab_annotation",
    "knoblab_analysis",
    "knoblab.launcher",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "knoblab.server.headers.protect",
    "knoblab_annotation.portal.language.for_raters",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.messages.context_processors.messages",
            ],
            "libraries": {"i18n": "knoblab_annotation.language.tags", "portal": "knoblab_annotation.portal.tags"},
        },
    }
]
SILENCED_SYSTEM_CHECKS = ["templates.W003"]  # the i18n library above replaces Django's on purpose
ROOT_URLCONF = "knoblab.server.urls"
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 600
USE_I18N = True  # for raters alone: the launcher and reports stay English, whatever the browser asks for
LANGUAGE_CODE = "en"
TIME_ZONE = "UTC"

CRITIC = "knoblab_analysis.metrics.critic.CandidateScorer"  # for best_of, in the jobs that generate

JOB_KINDS = [
    "knoblab.experiments.jobs.PREPARE",
    "knoblab_generation.database.jobs.GENERATE",
    "knoblab_generation.database.hosted.ASK",
    "knoblab_analysis.scoring.SCORE",
    "knoblab_analysis.scoring.SCORE_SYSTEM",
    "knoblab_analysis.judges.jobs.JUDGE",
    "knoblab_analysis.looks.jobs.LOOK",
    "knoblab.launcher.jobs.playground.PLAY",
    "knoblab.launcher.jobs.training.FINETUNE",
    "knoblab.launcher.jobs.export.EXPORT",
    "knoblab.launcher.jobs.proposal.PROPOSE",
    "knoblab.launcher.jobs.analysis.ANALYZE",
    "knoblab.launcher.jobs.pilot.ESTIMATE",
    "knoblab.launcher.jobs.launch.LAUNCH",
    "knoblab.launcher.jobs.habits.HABITS",
]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "knoblab.server.logs.WithoutTokens", "fmt": "%(asctime)s %(levelname)s %(message)s"}
    },
    "handlers": {
        "console": {"()": "knoblab.server.logs.Console", "level": "ERROR", "formatter": "plain"},
        "file": {"()": "knoblab.server.logs.File", "path": HOME / "logs" / "knoblab.log", "formatter": "plain"},
    },
    "root": {"handlers": ["console", "file"], "level": "WARNING"},
    "loggers": {"knoblab_core": {"level": "INFO"}, "waitress.queue": {"level": "ERROR"}},
}
