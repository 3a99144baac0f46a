"""Scores from and to files."""

from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.text import slugify

from leaderboard.files.exporting import export_table
from leaderboard.files.previews import effect_of, notes_on
from leaderboard.models import Board
from leaderboard.rules import ALL_TIME
from leaderboard.web.admin.base import BoardPages, may
from leaderboard.web.admin.import_form import ImportForm
from tallyboard.did_you_mean import no_such
from tallyboard.errors import InvalidInput
from tallyboard.files.csv_export import csv_response

PREVIEW_ROWS = 10


class FilePages(BoardPages):
    def export_view(self, request: HttpRequest, pk: int) -> HttpResponseBase:
        board, period = self._open(request, pk), request.GET.get("period", ALL_TIME)
        name = (
            board.board.slug
            if period == ALL_TIME
            else f"{board.board.slug}-{slugify(period.replace(':', ' '))}"
        )
        return csv_response(name, *export_table(board, period), for_excel=True)

    def import_view(self, request: HttpRequest) -> HttpResponse:
        if not (self.has_view_permission(request) and may(request, "change_players")):
            raise PermissionDenied
        form = ImportForm(
            request.POST or None, request.FILES or None, initial={"board": request.GET.get("board")}
        )
        scores = form.scores if form.is_valid() else None
        if scores and scores.is_new and not self.has_add_permission(request):
            unknown = no_such("board", scores.board.slug, Board.objects.values_list("slug", flat=True))
            form.add_error("board", f"{unknown} You may not add one.")
            scores = None
        elif scores and "confirmed" in request.POST and not form.is_as_previewed:
            form.add_error(
                None, "Something was changed after the preview, so nothing was imported. Check this one."
            )
        elif scores and "confirmed" in request.POST:
            try:
                summary = scores.write(skip_invalid=form.cleaned_data["skip_invalid"])
            except InvalidInput as error:
                form.add_error(None, str(error))
            else:
                return self._done(request, scores.board, scores.report(summary))
        preview, effect = (scores.submissions[:PREVIEW_ROWS], effect_of(scores)) if scores else (None, None)
        return self.page(
            request,
            "leaderboard/admin/import.html",
            "Import scores",
            form=form,
            scores=scores,
            preview=preview,
            effect=effect,
            notes=scores and notes_on(scores),
        )
