from django.apps import AppConfig

from tallyboard.keepers import register


class LeaderboardConfig(AppConfig):
    name = "leaderboard"
    default_auto_field = "django.db.models.BigAutoField"

    def ready(self) -> None:
        from leaderboard.keeper import BoardsKeeper

        register(BoardsKeeper(self))
