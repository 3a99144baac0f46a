from django.apps import AppConfig
from django.conf import settings

from analytics_site import private_redis


class SiteConfig(AppConfig):
    name = "analytics_site"

    def ready(self) -> None:
        if settings.PRIVATE_REDIS:
            private_redis.join(settings.DATA_DIR)
