import pytest
from django.contrib.admin.models import LogEntry
from django.core.files.uploadedfile import SimpleUploadedFile
from django.forms import model_to_dict

from leaderboard.models import Board
from leaderboard.ranking import Leaderboard

ROOT = "/admin/leaderboard/board/"


@pytest.fixture
def url(arcade):
    return f"{ROOT}{arcade.board.pk}/"


def rules(board, **changes):
    return {name: value for name, value in {**model_to_dict(board), **changes}.items() if value is not None}


def listed(response):
    return [player.id for player, _ in response.context["rows"]]


def test_a_board_is_made_and_a_rule_that_scores_depend_on_is_defended(owner_client):
    assert (
        owner_client.post(f"{ROOT}add/", rules(Board(name="Laps", slug="laps", order="low"))).status_code
        == 302
    )
    board = Leaderboard.open("laps")
    board.submit("Ana", 1)
    response = owner_client.post(f"{ROOT}{board.board.pk}/change/", rules(board.board, order="high"))
    assert "Clear the board first" in response.context["adminform"].form.errors["order"][0]
    assert "1 player<" in owner_client.get(ROOT).text


def test_a_player_is_added_and_edited(arcade, url, owner_client):
    new = {
        "id": "a/b",
        "name": "Zoe",
        "score": "65",
        "new_name": "level",
        "new_kind": "number",
        "new_value": "3",
    }
    assert owner_client.post(f"{url}player/", new).status_code == 302
    assert (arcade.entry("a/b").rank, arcade.player("a/b").attributes) == (3, {"level": 3})
    assert "already has this player" in owner_client.post(f"{url}player/", new).text
    shown = {"initial-name": "Zoe", "initial-score": "65", "initial-attribute-level": "3"}
    assert "decimal places" in owner_client.post(f"{url}player/?id=a/b", {**shown, "score": "1.5"}).text
    assert arcade.player("a/b").name == "Zoe"
    owner_client.post(f"{url}player/?id=a/b", {**shown, "name": "Zoë", "score": "5"})
    player = arcade.player("a/b")
    assert (player.name, player.scores["all"], player.attributes) == ("Zoë", 5, {})


def test_a_rename_keeps_a_score_that_arrived_while_the_form_was_open(arcade, url, owner_client):
    arcade.submit("Ana", 99)
    owner_client.post(f"{url}player/?id=Ana", {"name": "Ana B", "score": "60", "initial-score": "60"})
    assert arcade.page(1).entries == [("Ana", 99, 1, "Ana B")]


def test_players_are_listed_found_and_exported(arcade, url, owner_client):
    arcade.ban("Arthur")
    arcade.update_player("KC", name="Casey")
    assert listed(owner_client.get(f"{url}players/"))[:2] == ["Hugo", "Ana"]
    assert listed(owner_client.get(f"{url}players/?q=a")) == ["Ana", "Arthur"]
    assert listed(owner_client.get(f"{url}players/?q=KC")) == ["KC"]
    assert listed(owner_client.get(f"{url}players/?banned")) == ["Arthur"]
    assert owner_client.get(f"{url}export/").getvalue().startswith(b"rank,player,score,name\r\n1,Hugo,80,")


@pytest.mark.parametrize(
    ("route", "action", "permission", "left"),
    [
        ("act/", "ban", "ban_players", 6),
        ("act/", "remove", "remove_players", 6),
        ("clear/", "clear", "clear_board", 0),
    ],
)
def test_a_destructive_action_needs_its_permission_and_a_confirmed_post_and_is_logged(
    arcade, url, staff_client, route, action, permission, left
):
    request = {"action": action, "id": ["Ana", "KC"]}
    confirmed = {**request, "confirmed": "yes"}
    assert staff_client("leaderboard.change_board").post(url + route, confirmed).status_code == 403
    allowed = staff_client("leaderboard.view_board", f"leaderboard.{permission}")
    assert f"Yes, {action}" in allowed.get(url + route, confirmed).text
    assert f"Yes, {action}" in allowed.post(url + route, request).text
    assert (arcade.count(), LogEntry.objects.count()) == (8, 0)
    allowed.post(url + route, confirmed)
    assert (arcade.count(), LogEntry.objects.count()) == (left, 1)


@pytest.mark.parametrize("route", ["players/", "player/", "export/", "act/", "clear/", "../import/"])
def test_staff_without_permission_see_nothing(url, staff_client, route):
    address = f"{ROOT}import/" if "import" in route else url + route
    assert staff_client().get(address).status_code == 403


def test_deleting_boards_deletes_their_scores(arcade, owner_client, board_keys):
    request = {"action": "delete_selected", "_selected_action": [arcade.board.pk]}
    assert "all its scores (8 players)" in owner_client.post(ROOT, request).text
    owner_client.post(ROOT, {**request, "post": "yes"})
    assert (Board.objects.count(), board_keys()) == (0, set())


def test_an_import_is_previewed_and_then_confirmed(owner_client, staff_client):
    upload = SimpleUploadedFile("scores.csv", b"player;score;clan\nAna;1,5;Owls\nKC;x\n")
    preview = owner_client.post(f"{ROOT}import/", {"board": "new", "file": upload, "attributes": "on"})
    assert ("Line 3:" in preview.text, "Clan: Owls" in preview.text) == (True, True)
    confirmed = {"board": "new", "content": preview.context["form"]["content"].value(), "confirmed": "yes"}
    assert "Nothing was imported" in owner_client.post(f"{ROOT}import/", confirmed).text
    confirmed["skip_invalid"] = "on"
    editor = staff_client("leaderboard.view_board", "leaderboard.change_players")
    assert "may not add one" in editor.post(f"{ROOT}import/", confirmed).text
    assert not Board.objects.exists()
    owner_client.post(f"{ROOT}import/", confirmed)
    assert Leaderboard.open("new").top() == [("Ana", 1.5, 1)]


def test_with_redis_down_boards_are_listed_and_no_rule_changes(arcade, url, owner_client, redis_down):
    redis_down()
    assert "size unknown" in owner_client.get(ROOT).text
    assert owner_client.post(f"{url}change/", rules(arcade.board, order="low")).status_code == 503
    assert Board.objects.get().order == "high"
