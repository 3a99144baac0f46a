"""The Python names that the releases' manuals give. `a().b` is the member `b` of what `a` returns."""


def _members(owner, names):
    return [f"{owner}.{name}" for name in names.split()]


_READS = "top around page page_around entry standing friends search histogram count __contains__ __iter__"

NAMES = {
    "visits.middleware": ["VisitMiddleware"],
    "visits.urls": ["urlpatterns"],
    "visits.tracking": ["track", "record_visit", "flush", "count_as_pageview"],
    "visits.audiences": [
        *_members("Audience", "active active_every_day first_seen did first_did segment saved of everyone"),
        *_members("Audience", "all_of any_of snapshot frozen __len__ __contains__ __iter__"),
        *_members("Audience", "__and__ __or__ __sub__ __xor__ __invert__"),
        *_members("Audience.snapshot()", "__len__ __getitem__ __iter__"),
    ],
    "visits.audiences.engagement": ["engagement"],
    "visits.audiences.retention": ["retention"],
    "visits.audiences.curves": ["retention_curves"],
    "visits.events": [
        "EventLog",
        *_members("EventLog", "between page update delete count get names of_user"),
    ],
    "visits.funnels": [
        "Funnel",
        "Page",
        "EventWith",
        *_members("Funnel", "open save report analyze reached dropped"),
    ],
    "visits.segments": [
        "Segment",
        *_members("Segment", "add update remove existing __contains__ __len__ __iter__"),
    ],
    "visits.campaigns": [
        "Campaign",
        *_members("Campaign", "claim release confirm fail delivery received unconfirmed failed came_back"),
    ],
    "visits.stats": [
        "Stats",
        "save_filter",
        "save_page_group",
        *_members("Stats", "report table flow events event event_log"),
    ],
    "visits.notes": ["add_note"],
    "visits.testing": ["capture"],
    "leaderboard.urls": ["urlpatterns"],
    "leaderboard.ranking": [
        "Entry",
        "Submission",
        *_members(
            "Leaderboard", "create open select periods submit submit_many update_player player history"
        ),
        *_members("Leaderboard", "correct ban unban remove clear delete"),
        *_members(
            "Leaderboard", "results amend void extras add_season repeat_seasons seasons current_season"
        ),
        *_members("Leaderboard", "end_seasons add_leagues league tier add_teams remove_teams teams"),
        *_members("Leaderboard", "player_token submit_own held_scores approve reject"),
        *_members("Leaderboard", _READS),
        *_members("Leaderboard.select()", _READS),
    ],
    "leaderboard.personal": ["export_player", "erase_player"],
    "leaderboard.signals": ["score_submitted", "season_ended"],
    "tallyboard.errors": ["TallyboardError", "InvalidInput", "NotFound", "REDIS_ERRORS"],
    "tallyboard.people": ["Person", "export", "erase"],
    "tallyboard.health": ["health"],
    "tallyboard.metrics": ["metrics"],
    "tallyboard.testing": ["temporary_redis"],
    "tallyboard.timeline": [
        "Timeline",
        *_members("Timeline", "add get get_many update delete clear count page between"),
    ],
    "analytics_site.asgi": ["application"],
    "analytics_site.wsgi": ["application"],
}
