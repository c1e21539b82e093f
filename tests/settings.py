"""Settings for the tests. With KNOBLAB_TEST_DATABASE=postgresql they run on a PostgreSQL server of their own."""

import atexit
import os
import shutil
import tempfile

for name in ("DATABASE_URL", "REDIS_URL", "KNOBLAB_URL", "KNOBLAB_PROXY"):
    os.environ.pop(name, None)
os.environ["KNOBLAB_HOME"] = tempfile.mkdtemp(prefix="knoblab-tests-")
atexit.register(shutil.rmtree, os.environ["KNOBLAB_HOME"], ignore_errors=True)
if os.environ.get("KNOBLAB_TEST_DATABASE") == "postgresql":
    from tests.services import Postgres

    _server = Postgres()
    atexit.register(_server.remove)
    os.environ["DATABASE_URL"] = _server.database()

from knoblab.settings import *  # noqa: E402, F403
from knoblab.settings import DATABASES, HOME  # noqa: E402

if not os.environ.pop("DATABASE_URL", None):
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
