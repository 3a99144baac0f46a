from django.apps import AppConfig

from tallyboard.app_data import register


class VisitsConfig(AppConfig):
    name = "visits"
    verbose_name = "Analytics"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from visits import checks  # noqa: F401
        from visits.audience_rules import saved_audience, users_in_saved
        from visits.audiences import Audience
        from visits.history.snapshot import History
        from visits.housekeeping import periodic
        from visits.housekeeping.app_data import VisitsData
        from visits.ingest import forks, shutdown
        from visits.ingest.writer import writer
        from visits.reports.conditions import SavedAudiences
        from visits.upgrades.days import upgrade_for_reading

        register(VisitsData(self))
        Audience.open_saved = saved_audience
        SavedAudiences.users_in = users_in_saved
        writer.housekeeping = periodic.run_in_web_process
        History.upgrade = upgrade_for_reading
        forks.install()
        shutdown.install()
