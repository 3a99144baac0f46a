"""The standalone site's settings, cut off from the developer's own environment and data."""

import atexit
import os
import shutil
import tempfile

SITE_VARIABLES = (
    "REDIS_URL",
    "CACHE_URL",
    "DATABASE_URL",
    "SECRET_KEY",
    "ALLOWED_HOSTS",
    "DEBUG",
    "HTTPS",
    "HSTS_SECONDS",
    "EMAIL_URL",
    "DEFAULT_FROM_EMAIL",
    "TALLYBOARD_",
)

for _name in [name for name in os.environ if name.startswith(SITE_VARIABLES)]:
    del os.environ[_name]
_folder = tempfile.mkdtemp(prefix="tallyboard-tests-")
atexit.register(shutil.rmtree, _folder, ignore_errors=True)
os.environ["TALLYBOARD_DATA_DIR"] = _folder

from analytics_site.settings import *  # noqa: E402, F403
from analytics_site.settings import DATABASES  # noqa: E402

del os.environ["TALLYBOARD_DATA_DIR"]

PRIVATE_REDIS = False
SECRET_KEY = "for tests only"
CACHES = {"default": {"BACKEND": "django.core.cache.backends.locmem.LocMemCache"}}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# A file, because threads of the live server and the writer use it too.
DATABASES["default"]["TEST"] = {"NAME": f"{_folder}/test.sqlite3"}
WHITENOISE_AUTOREFRESH = True
