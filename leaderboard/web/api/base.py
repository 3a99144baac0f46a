"""The API itself, and who may call it."""

import json
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

import orjson
from django.http import HttpRequest, HttpResponse
from ninja import Path, Query
from ninja.errors import AuthorizationError
from ninja.parser import Parser
from ninja.renderers import BaseRenderer

from leaderboard.calls.own_scores import TooFast
from leaderboard.models import Board
from leaderboard.ranking import Leaderboard
from leaderboard.web.allowance import Allowance
from leaderboard.web.api.cors import allow_any_origin
from tallyboard.errors import NotFound
from tallyboard.models import ApiToken, Scope
from tallyboard.web.api import TokenAuth, make_api, refuse_unknown_parameters

Slug = Annotated[str, Path(description="The board's slug.")]
PlayerId = Annotated[str, Query(description="The player's id.")]


class ExactParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return json.loads(request.body, parse_float=Decimal)


class ExactRenderer(BaseRenderer):
    media_type = "application/json"

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        if response_status >= 400:
            # An error may quote input that is not valid Unicode, which only this encoder can escape.
            return json.dumps(data, default=str).encode()
        return orjson.dumps(data, default=lambda number: orjson.Fragment(f"{number:f}"))


@dataclass
class Stranger:
    """A caller who has no API token."""

    board: Board
    allowance: Allowance


def board_of(request: HttpRequest) -> Board | None:
    assert request.resolver_match
    try:
        return Board.named(request.resolver_match.kwargs["board"])
    except NotFound:
        return None


def public_reader(request: HttpRequest) -> Stranger | None:
    board = board_of(request)
    if not (board and board.public):
        return None
    allow_any_origin(request)
    return Stranger(board, Allowance(request))


class ReadAuth(TokenAuth):
    def authenticate(self, request: HttpRequest, token: str) -> ApiToken | None:
        """On a public board, a token for something else counts as none."""
        board = board_of(request)
        if board and board.public:
            allow_any_origin(request)
        try:
            return super().authenticate(request, token)
        except AuthorizationError:
            if board and board.public:
                return None
            raise


def open_board(request: Any, slug: str) -> Leaderboard:
    if not isinstance(request.auth, Stranger):
        return Leaderboard.open(slug)
    board = Leaderboard(request.auth.board)
    board.limit_walks(request.auth.allowance.watch)
    return board


READ = [ReadAuth(Scope.BOARD_READ, "board"), public_reader]
WRITE = TokenAuth(Scope.BOARD_WRITE, "board")

api = make_api(
    "Leaderboard API",
    "Anyone may read a public board. Writes, and reads of a private board, need a token for that board.",
    "api",
)
api.parser, api.renderer = ExactParser(), ExactRenderer()
api.add_decorator(refuse_unknown_parameters)


@api.exception_handler(TooFast)
def _slow_down(request: HttpRequest, error: Any) -> HttpResponse:
    response = api.create_response(request, {"detail": str(error)}, status=429)
    response["Retry-After"] = error.seconds
    return response
