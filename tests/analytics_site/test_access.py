"""Every route, by every method, as every kind of person. A new route fails here until it is given a rule."""

import re
from functools import cache
from itertools import product

import pytest
from django.contrib.auth.models import Group, Permission
from django.test import Client
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from leaderboard.ranking import Leaderboard
from leaderboard.web.api import api as boards_api
from tallyboard.models import ApiToken, Grant, Scope
from tests.support.commands import add_site
from tests.support.grants import granted_client
from tests.support.sequences import follow_the_rows
from visits.models import (
    Alert,
    MailReport,
    Note,
    SavedAudience,
    SavedCampaign,
    SavedFilter,
    SavedFunnel,
    SavedPageGroup,
    SavedSegment,
    ShareLink,
)
from visits.tracking import flush, record_visit
from visits.web.api import api as visits_api

# Who gets in. A token is named by its scope, and the board in the routes is private.
OWNER = {"owner"}
SAVERS = {"site analyst", *OWNER}
ANALYSTS = {"analyst of users", *SAVERS}
VIEWERS = {"viewer of totals", "site viewer", *ANALYSTS}
MODERATORS = {"board moderator", *OWNER}
BOARD_VIEWERS = {"board viewer", *MODERATORS}
ELSEWHERE = {"given the others"}  # The highest level of a second site, and of a second board.
STAFF = {"staff", *VIEWERS, *BOARD_VIEWERS, *ELSEWHERE}
GRANTS = {
    "site viewer": {"site:default": "site viewer"},
    "site analyst": {"site:default": "site analyst"},
    "board viewer": {"board:private": "board viewer"},
    "board moderator": {"board:private": "board moderator"},
    "given the others": {"site:second-site": "site analyst", "board:second-board": "board moderator"},
}
USERS_WRITE = {Scope.USERS_WRITE}
USERS = {Scope.USERS, *USERS_WRITE}
TRAFFIC = {Scope.TRAFFIC, *USERS}
BOARD_WRITE = {Scope.BOARD_WRITE}
BOARD_READ = {Scope.BOARD_READ, *BOARD_WRITE}
LINK = {"share link"}
STRANGERS = {"anonymous", "user", "permitted, but not staff", "revoked link", "revoked token"}
ANYONE = {"metrics token", *STRANGERS, *STAFF, *LINK, *Scope, *(f"{scope} of another" for scope in Scope)}

MODELS = (
    "auth_user auth_group tallyboard_apitoken visits_sharelink "
    "visits_savedaudience visits_savedcampaign visits_savedfunnel visits_savedsegment "
    "visits_savedfilter visits_savedpagegroup tallyboard_grant visits_note visits_alert visits_mailreport"
)
API_PAGES = "api-root openapi-json openapi-view"

RULES = [
    ("", "home health /favicon.ico", ANYONE),
    ("visits:", "overview live table table-csv map day combine flow flow-csv", VIEWERS),
    ("visits:", "audiences audience engagement retention events funnels funnel-csv", VIEWERS),
    ("visits:", "segments segment campaigns campaign", VIEWERS),
    ("visits:", "retention-csv events-csv properties-csv", VIEWERS),
    ("visits:", "user day-users-csv combine-users-csv audience-csv segment-csv", ANALYSTS),
    ("visits:", "campaign-csv campaigns-csv", ANALYSTS),
    ("visits:", "audience-save funnel-save filter-save page-group-save note-add note-delete", SAVERS),
    ("visits:", "audience-into-segment", OWNER),
    ("visits:", "segment-create segment-change campaign-settle campaign-edit campaign-test", OWNER),
    ("visits:", "site sites", VIEWERS),
    ("visits:", "export", ANALYSTS),
    ("", "metrics", {"metrics token"}),
    ("visits:api:", "notes", TRAFFIC),
    ("visits:api:", "create_note", {Scope.NOTES}),
    ("visits:api:", "hits", USERS),
    ("admin:visits_import_", "changelist preview confirm remove", OWNER),
    ("admin:", "visits_notification_changelist", OWNER),
    ("visits:", "site-add site-edit", OWNER),
    ("visits:", "unsubscribe event script", ANYONE),
    ("visits:shared-", "overview live table table-csv map", LINK),
    ("visits:api:", API_PAGES, ANYONE),
    ("visits:api:", "report table flow live audiences audience count_parts engagement_report", TRAFFIC),
    (
        "visits:api:",
        "retention_table events event funnels funnel segments campaigns compare_campaigns",
        TRAFFIC,
    ),
    ("visits:api:", "funnel_analysis", TRAFFIC),
    ("visits:api:", "user audience_users users_of_parts event_log funnel_dropped", USERS),
    ("visits:api:", "segment_users deliveries", USERS),
    ("visits:api:", "curves", TRAFFIC),
    ("visits:api:", "add_members remove_members claim", USERS_WRITE),
    ("leaderboard:", "index", ANYONE),
    ("leaderboard:", "board player", BOARD_VIEWERS),
    ("leaderboard:api:", f"list_boards {API_PAGES}", ANYONE),
    (
        "leaderboard:api:",
        "describe_board top around rank friends search histogram get_player history",
        BOARD_READ,
    ),
    ("leaderboard:api:", "submit submit_many update_player remove_player correct_score", BOARD_WRITE),
    ("leaderboard:api:", "list_bans ban unban amend_result void_result add_season", BOARD_WRITE),
    ("leaderboard:api:", "make_player_token list_held approve reject", BOARD_WRITE),
    ("leaderboard:api:", "list_results teams list_seasons final_standings league", BOARD_READ),
    # A private board is never framed, and this one takes no scores from its players.
    ("leaderboard:", "embed api:submit_own api:around_me", set()),
    ("admin:", "login", ANYONE),
    ("admin:", "index logout password_change password_change_done jsi18n", STAFF),
    ("admin:", "autocomplete auth_user_password_change app_list", OWNER),
    ("admin:", "visits_dashboard_changelist", VIEWERS | ELSEWHERE),
    ("admin:tallyboard_readymadegroup_", "changelist make", OWNER),
    *((f"admin:{model}_", "changelist add change delete history", OWNER) for model in MODELS.split()),
    ("admin:leaderboard_board_", "add delete import clear season", OWNER),
    ("admin:leaderboard_board_", "changelist", BOARD_VIEWERS | ELSEWHERE),  # It leads to their own.
    ("admin:leaderboard_board_", "change history players act export review seasons teams", BOARD_VIEWERS),
    ("admin:leaderboard_board_", "player result", MODERATORS),
    ("admin:tallyboard_", "storage_changelist health_changelist health_dismiss erasure_changelist", OWNER),
    ("admin:tallyboard_personaldata_", "changelist export erase", OWNER),
    ("admin:visits_recordedday_", "changelist merge delete_days delete_site", OWNER),
    ("admin:visits_loggedevent_", "changelist delete_name", OWNER),
    # Django's own redirects, which show nothing. The last one catches every other path of admin.
    ("admin:", "view_on_site /<path:object_id>/ /(?P<url>.*)$", STAFF),
]
ADMITTED = {prefix + name: people for prefix, names, people in RULES for name in names.split()}
SAVERS = {
    "admin:leaderboard_board_change": OWNER,
    "admin:leaderboard_board_teams": OWNER,
    "admin:leaderboard_board_review": MODERATORS,
}

ARGUMENTS = {
    "site": "default",
    "name": "page",
    "board": "private",
    "slug": "private",
    "app_label": "auth",
    "url": "nothing/",
    "token": "TOKEN",
}
QUERIES = {"admin:autocomplete": "?app_label=auth&model_name=user&field_name=groups"}
_PARAMETER = re.compile(r"\(\?P<(\w+)>[^)]*\)|<(?:\w+:)?(\w+)>")


def routes(patterns=None, before="", namespace=""):
    """Each route's name (or its pattern, if it has none), an address that reaches it, and its methods."""
    for pattern in patterns or get_resolver().url_patterns:
        route = before + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            inner = f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            yield from routes(pattern.url_patterns, route, inner)
        else:
            name = namespace + (pattern.name or f"/{pattern.pattern}")
            path = _PARAMETER.sub(lambda match: ARGUMENTS.get(match[1] or match[2], "1"), route)
            yield (
                name,
                "/"
                + re.sub(r"[$^]", "", path)
                + QUERIES.get(name, "?site=default" * (namespace == "visits:")),
                api_methods().get(name, ["get", "post"]),
            )


@cache
def api_methods():
    """The API's operations share paths, and each has its own method."""
    return {
        f"{app}:api:" + re.sub(r"^[a-z]+_web_api_(own_scores|[a-z]+)_", "", one["operationId"]): [method]
        for app, api in (("visits", visits_api), ("leaderboard", boards_api))
        for operations in api.get_openapi_schema(path_prefix="")["paths"].values()
        for method, one in operations.items()
    }


def token(scope, target, **fields):
    secret = ApiToken(name="token", scope=scope, target=target, **fields).issue()
    return Client(headers={"Authorization": f"Bearer {secret}"})


@pytest.fixture
def ids_from_one(db, django_user_model):
    """The routes ask for the row with id 1, and a rollback does not turn a sequence back."""
    follow_the_rows(django_user_model, ApiToken, ShareLink, Grant)


@pytest.fixture
def cast(ids_from_one, owner_client, staff_client, django_user_model, configure):
    """Each person's client, and what they put in a share link's place."""
    configure(METRICS_TOKEN="m" * 16)
    people = {
        "owner": owner_client,
        "staff": staff_client(),
        "viewer of totals": staff_client("visits.view_traffic"),
        "analyst of users": staff_client("visits.view_traffic", "visits.view_users"),
        "anonymous": Client(),
        "metrics token": Client(headers={"Authorization": f"Bearer {'m' * 16}"}),
        "revoked token": token(Scope.USERS_WRITE, "default", revoked_at=timezone.now()),
    }
    for name, permissions in (("user", []), ("permitted, but not staff", Permission.objects.all())):
        user = django_user_model.objects.create_user(name)
        user.user_permissions.set(permissions)
        people[name] = Client()
        people[name].force_login(user)
    for name, levels in GRANTS.items():
        people[name] = granted_client(levels)
    for scope in Scope:
        own, other = ("private", "default") if scope.startswith("board") else ("default", "private")
        people |= {scope: token(scope, own), f"{scope} of another": token(scope, other)}
    links = {
        name: ShareLink(name=name, revoked_at=revoked_at).issue()
        for name, revoked_at in (("share link", None), ("revoked link", timezone.now()))
    }
    people |= {name: Client(headers={"Authorization": f"Bearer {secret}"}) for name, secret in links.items()}
    return {
        name: (client, client.defaults.get("HTTP_AUTHORIZATION", "Bearer tb_guess").removeprefix("Bearer "))
        for name, client in people.items()
    }


def is_refusal(name, response):
    # These do not even admit that they exist.
    hides = name.startswith("visits:shared-") or name in (
        "leaderboard:board",
        "leaderboard:player",
        "leaderboard:embed",
        "admin:app_list",
    )
    is_sent_away = response.get("Location", "").startswith("/admin/login/") or (
        name == "admin:logout" and response.get("Location") == "/admin/"
    )
    return is_sent_away or response.status_code in (401, 403) or (hides and response.status_code == 404)


def askers(name):
    """Pages know nothing of tokens, nor the APIs of sessions, so the strongest of the other kind will do."""
    tokens = {*Scope, *(f"{scope} of another" for scope in Scope), "revoked token"}
    if ":api:" in name:
        return {*tokens, *LINK, *OWNER, *ELSEWHERE, "anonymous", "metrics token"}
    if name.startswith("admin:"):
        return ANYONE - tokens - {"revoked link", "metrics token"}
    return ANYONE - tokens | USERS_WRITE | BOARD_WRITE


def test_every_route_has_a_rule_and_every_rule_a_route():
    assert {name for name, _, _ in routes()} == set(ADMITTED)


def test_each_route_admits_just_those_whom_its_rule_names(cast):
    assert set(cast) == ANYONE
    record_visit(user_id=1)
    flush()
    board = Leaderboard.create("private", public=False, id=1)
    board.submit("Ana", 1)
    add_site("second-site", ["second.example"])
    Leaderboard.create("second-board", public=False, id=2).submit("Bo", 1)
    Grant.objects.get_or_create(id=1)
    for model in (Note, Alert, MailReport):
        model.objects.create(id=1)
    for model in (Group, SavedSegment, SavedCampaign, SavedFilter, SavedPageGroup):
        model.objects.create(id=1, name="one")
    SavedAudience.objects.create(id=1, name="one", parts=[])
    SavedFunnel.objects.create(id=1, name="one", steps=["signup", "purchase"])
    follow_the_rows(Group)
    wrong, reached = [], set()
    # Signing out comes last.
    for name, address, methods in sorted(routes(), key=lambda route: route[0] == "admin:logout"):
        for method, person in product(methods, sorted(askers(name))):
            client, secret = cast[person]
            if method == "post" and person not in SAVERS.get(name, ANYONE):
                assert is_refusal(name, client.post(address))  # Those who may look may not save.
                continue
            query = "?player=Ana" if name == "leaderboard:player" else ""
            response = client.generic(method.upper(), address.replace("TOKEN", secret) + query)
            if response.status_code != 405:
                reached.add(name)
                if is_refusal(name, response) == (person in ADMITTED[name]) or response.status_code >= 500:
                    wrong.append((name, method, person, response.status_code))
                if person in GRANTS.keys() - ELSEWHERE and b"second-" in response.getvalue():
                    wrong.append((name, method, person, "is told of another site or board"))
    assert not wrong, "\n".join(map(str, wrong))
    assert reached == set(ADMITTED)
