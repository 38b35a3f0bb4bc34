"""Django's settings. What an operator may set is listed in docs/cli.md."""

from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import dj_database_url

from apps.site import environment, startup
from apps.site.home import open_home

startup.economise()  # here, as a worker, a WSGI server and manage.py have nothing else in common

TIEOUT_TIME_ZONE = environment.time_zone("TIEOUT_TIME_ZONE")
TIEOUT_MAX_STEPS = environment.whole_number("TIEOUT_MAX_STEPS", 60, least=1)
TIEOUT_MAX_WAIT = environment.whole_number("TIEOUT_MAX_WAIT", 120, least=0)
TIEOUT_REVIEW = environment.switch("TIEOUT_REVIEW", default=True)
TIEOUT_PRIVATE_SOURCES = environment.switch("TIEOUT_PRIVATE_SOURCES", default=False)
TIEOUT_INSIDE_DOMAINS = environment.domains("TIEOUT_INSIDE_DOMAINS")
TIEOUT_DEMO = False  # `tieout serve --demo` turns it on
TIEOUT_UPLOAD_BYTES = 100 * 1024 * 1024

_public = environment.address("TIEOUT_URL", "https", "http")
_database = environment.address("DATABASE_URL", "postgresql", "postgres")
REDIS_URL = environment.text("REDIS_URL") if environment.address("REDIS_URL", "redis", "rediss") else None

TIEOUT_HOME, SECRET_KEY = open_home()

DEBUG = False
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
TIEOUT_ORIGIN = f"{_public.scheme}://{_public.netloc}" if _public and _public.hostname else ""
if _public and _public.hostname:
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [TIEOUT_ORIGIN]
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _public.scheme == "https"
# Browsers share cookies between the ports of a host, so the default name would clash with other apps.
SESSION_COOKIE_NAME = "tieout_session"

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "apps.accounts",
    "apps.sources",
    "apps.runs",
    "apps.answers",
    "apps.definitions",
    "apps.conventions",
    "apps.customers",
    "apps.reconciliations",
    "apps.blueprints",
    "apps.outbox",
    "apps.reports",
    "apps.usage",
    "apps.inspector",
    "apps.demo",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "apps.site.pages.headers",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "apps.accounts.access.MemberMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]
ROOT_URLCONF = "apps.site.urls"
WSGI_APPLICATION = "apps.site.wsgi.application"

# A wheel carries templates and static files inside the package; a checkout has them beside it.
_package = Path(__file__).resolve().parent.parent
_bundled = _package / "_assets"
ASSETS = _bundled if _bundled.is_dir() else _package.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.site.pages.context",
            ],
        },
    }
]
STATIC_URL = "/static/"
# Only the package's font files are used. None of its code is run.
_FONTS = str(distribution("fontpkg-inter").locate_file("fontpkg_inter/files"))
STATICFILES_DIRS = [ASSETS / "static", ("fonts", _FONTS)]
WHITENOISE_USE_FINDERS = True

DATABASES: dict[str, Any] = {
    "default": {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": TIEOUT_HOME / "tieout.sqlite3",
        "OPTIONS": {
            # A deferred transaction that reads and then writes fails at once, whatever the timeout.
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            # With secure_delete, a secret that was erased or encrypted anew does not linger in the file.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA secure_delete=ON",
        },
    }
}
if _database:
    DATABASES["default"] = dj_database_url.parse(
        environment.text("DATABASE_URL"), conn_max_age=600, conn_health_checks=True
    )
    # By itself, the system takes from minutes to hours to give up on a server that has gone silent.
    _limits = {"connect_timeout": 10, "keepalives_idle": 15, "tcp_user_timeout": 30_000}
    DATABASES["default"]["OPTIONS"] = _limits | DATABASES["default"].get("OPTIONS", {})
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"

USE_I18N = False
USE_TZ = True
TIME_ZONE = "UTC"

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "sqlglot": {"level": "CRITICAL"},
        "waitress.queue": {"level": "ERROR"},
    },
}
