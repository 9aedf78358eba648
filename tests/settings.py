"""The real settings, in a home that is thrown away, with no broker behind them."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("WILDLIFE_")]:
    del os.environ[name]
if "TEST_DATABASE_URL" in os.environ:  # see tests.on_postgresql
    os.environ["WILDLIFE_DATABASE_URL"] = os.environ["TEST_DATABASE_URL"]
os.environ["WILDLIFE_DOWNLOADS"] = "hub"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the tests start hundreds of processes
os.environ["WILDLIFE_HOME"] = tempfile.mkdtemp(prefix="wildlife-tests-")
atexit.register(shutil.rmtree, os.environ["WILDLIFE_HOME"], ignore_errors=True)

from wildlife_site.settings import *  # noqa: E402, F403

CELERY_BROKER_URL = "memory://"
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
TIME_ZONE = "UTC"
GOOGLE_URL = "http://127.0.0.1:0"  # so that a test that forgets the `google` fixture reaches nothing
RETRY_S = GATHER_S = 0
# Each test client would list every static file. tests/system fetches them from the real server.
MIDDLEWARE.remove("servestatic.middleware.ServeStaticMiddleware")  # noqa: F405
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
_database = DATABASES["default"]  # noqa: F405
if not os.environ.pop("WILDLIFE_DATABASE_URL", None):
    # A file, as a stage's lease is renewed from a second connection.
    _database["TEST"] = {"NAME": HOME / "test.sqlite3"}  # noqa: F405
    _database["OPTIONS"]["init_command"] = "PRAGMA journal_mode=WAL; PRAGMA synchronous=OFF"
