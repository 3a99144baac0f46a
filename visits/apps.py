from django.apps import AppConfig

from tallyboard.keepers import register


class VisitsConfig(AppConfig):
    name = "visits"
    verbose_name = "Analytics"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from visits import checks  # noqa: F401
        from visits.recording import shutdown
        from visits.upkeep.keeper import VisitsKeeper

        register(VisitsKeeper(self))
        shutdown.install()
