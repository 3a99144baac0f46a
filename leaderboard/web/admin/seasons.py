"""A board's seasons, and its rankings of teams."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse

from leaderboard.models import Season
from leaderboard.ranking import Leaderboard
from leaderboard.web.admin.base import PAGE_SIZE, BoardPages, posted
from leaderboard.web.admin.board_forms import SeasonForm, TeamsForm
from tallyboard import datetimes
from tallyboard.errors import InvalidInput, NotFound


class SeasonPages(BoardPages):
    def seasons_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        board = self._open(request, pk)
        page = Paginator(board.seasons(), PAGE_SIZE).get_page(request.GET.get("p"))
        return self._page(request, board, "seasons", "Seasons", page=page)

    def season_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        board = self._open(request, pk, "change_board")
        is_new = "name" not in request.GET
        season = Season(board=board.board) if is_new else _named(board, request.GET["name"])
        if not is_new and (action := request.GET.get("action")) in ("end", "delete"):
            return (self._end if action == "end" else self._delete)(request, board, season)
        state = "" if is_new else season.state
        form = SeasonForm(posted(request), instance=season)
        if form.is_valid():
            if not (is_new or form.changed_data):
                return self._unchanged(request, board.board, "Nothing was changed.", "seasons")
            season.save(update_fields=None if is_new else form.changed_data)
            done = "Added" if is_new else "Changed"
            return self._done(request, board.board, f"{done} the season “{season}”.", "seasons")
        title = "Add a season" if is_new else request.GET["name"]
        return self._page(request, board, "season", title, form=form, state=state)

    def _end(self, request: HttpRequest, board: Leaderboard, season: Season) -> HttpResponse:
        if season.state != "running":
            return self._unchanged(request, board.board, f"“{season}” is not running.", "seasons")
        if "confirmed" not in request.POST:
            effect = (
                "Its standings become final, and the game is told to pay its rewards. That cannot be undone."
            )
            return self._ask(request, board, f"End “{season}” now?", "end", effect)
        season.end = datetimes.now()
        season.save(update_fields=["end"])
        return self._done(request, board.board, f"Ended the season “{season}”.", "seasons")

    def _delete(self, request: HttpRequest, board: Leaderboard, season: Season) -> HttpResponse:
        if season.number and board.board.season_every and season.state == "coming":
            message = "The schedule would make it again. Switch that off in the board's rules."
            return self._unchanged(request, board.board, message, "seasons")
        if "confirmed" not in request.POST:
            effect = "Its standings are deleted for good. Other periods keep their scores."
            effect += "" if season.announced_at else " Its rewards will not be paid."
            return self._ask(request, board, f"Delete “{season}”?", "delete", effect)
        season.delete()
        return self._done(request, board.board, f"Deleted the season “{season}”.", "seasons")

    def _ask(
        self, request: HttpRequest, board: Leaderboard, title: str, action: str, effect: str
    ) -> HttpResponse:
        return self._page(request, board, "confirm", title, action=action, effect=effect, back="seasons")

    def teams_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        board = self._open(request, pk, *(["change_board"] if request.method == "POST" else []))
        if attribute := request.POST.get("remove"):
            board.remove_teams(attribute)
            message = f"Removed the ranking of teams by {attribute}. The players keep their tags."
            return self._done(request, board.board, message, "teams")
        form = TeamsForm(board, posted(request))
        if form.is_valid():
            try:
                board.add_teams(**form.cleaned_data)
            except InvalidInput as error:
                form.add_error("attribute", str(error))
            else:
                name = board.rules.teams_name(form.cleaned_data["attribute"])
                return self._done(request, board.board, f"Teams are now ranked by {name}.", "teams")
        rows = [
            (name, rule["best"], board.teams(name).count()) for name, rule in board.board.team_rules.items()
        ]
        return self._page(request, board, "teams", "Teams", form=form, rows=rows)


def _named(board: Leaderboard, name: str) -> Season:
    if season := board.board.season_named(name):
        return season
    raise NotFound(f"{board.board} has no season {name[:60]!r}.")
