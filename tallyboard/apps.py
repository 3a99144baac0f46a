from django.apps import AppConfig


class TallyboardConfig(AppConfig):
    name = "tallyboard"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from tallyboard import checks, keepers, logs  # noqa: F401

        logs.install()
        keepers.register(keepers.Keeper(self))
