from typing import Any

from django.apps import AppConfig
from django.conf import settings

from analytics_site import private_redis


class SiteConfig(AppConfig):
    name = "analytics_site"

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        # Before other apps load. Exit handlers run in reverse, so theirs then still find Redis up.
        if settings.PRIVATE_REDIS:
            private_redis.join(settings.DATA_DIR)
