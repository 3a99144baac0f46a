"""Saved audiences, and the builder."""

from typing import Any

from django.http import HttpResponse, HttpResponseBase, QueryDict
from django.shortcuts import redirect
from django.utils.http import urlencode

from tallyboard.errors import InvalidInput, NotFound
from visits.audiences.recipes import MAX_PARTS, Part, Recipe
from visits.forms import NameForm, require_valid
from visits.models import SavedAudience
from visits.segments import Segment
from visits.sites import Site
from visits.views.builder_form import Builder, describe_recipe, parameters_of
from visits.views.frames import render_page, site_action
from visits.views.members import members_context, members_csv, page_of
from visits.views.segments import CHANGE_SEGMENTS, IntoSegmentForm
from visits.views.site_pages import VIEW_USERS, Viewer, site_page
from visits.views.venn import overlap_context

SAVE_AUDIENCES = ("visits.add_savedaudience", "visits.change_savedaudience")

_EXAMPLES = {
    "Active last month, but not in the last 7 days": [
        Part(kind="active", period="last-month"),
        Part(join="minus", kind="active", period="7d"),
    ],
    "New in the last 7 days": [Part(kind="first_seen", period="7d")],
    "Here on each of the last 7 days": [Part(kind="every_day", period="7d")],
}


def builder_url(viewer: Viewer, *parts: Part, **others: str) -> str:
    return viewer.url("audience", **parameters_of(parts), **others)


@site_page()
def audiences(viewer: Viewer) -> HttpResponse:
    page, page_error = page_of(viewer, SavedAudience.of_site(viewer.site.name))
    context = {
        "page": page,
        "page_error": page_error,
        "rows": [
            (saved, viewer.url("audience", saved=saved.name), *_summary(viewer.site, saved)) for saved in page
        ],
        "new": builder_url(viewer, Part(kind="active")),
        "examples": [(label, builder_url(viewer, *parts)) for label, parts in _EXAMPLES.items()],
    }
    return render_page(viewer, "audiences", "audiences", context)


@site_page()
def audience(viewer: Viewer) -> HttpResponse:
    builder, saved = _builder(viewer), viewer.request.GET.get("saved", "")
    context: dict[str, Any] = {"builder": builder, "saved": saved, "max_parts": MAX_PARTS}
    if recipe := builder.recipe:
        try:
            context |= _results(viewer, recipe, saved)
        except (InvalidInput, NotFound) as error:
            context["problem"] = str(error)
    status = 200 if builder.is_valid and "problem" not in context else 400
    return render_page(viewer, "builder", "audiences", context, status)


@site_page(VIEW_USERS)
def users_csv(viewer: Viewer) -> HttpResponseBase:
    return members_csv(viewer, viewer.request.GET.get("saved") or "audience", _recipe(viewer).audience())


@site_action(*SAVE_AUDIENCES)
def save(viewer: Viewer) -> HttpResponse:
    require_valid(form := NameForm(viewer.request.POST))
    return redirect(viewer.url("audience", saved=_recipe(viewer).save(form.cleaned_data["name"]).name))


@site_action(VIEW_USERS, CHANGE_SEGMENTS)
def into_segment(viewer: Viewer) -> HttpResponse:
    require_valid(form := IntoSegmentForm(viewer.request.POST))
    users = _recipe(viewer).audience().snapshot()
    segment = Segment(form.cleaned_data["segment"], site=viewer.site.name).create()
    added = segment.update(users, expires=form.cleaned_data["days"])
    return redirect(viewer.url("segment", name=segment.name, added=added))


def _builder(viewer: Viewer) -> Builder:
    given = viewer.request.GET
    if given.get("saved") and "1-who" not in given:
        given = QueryDict(urlencode(parameters_of(Recipe.open(viewer.site, given["saved"]).parts)))
    return Builder(viewer.site, given)


def _recipe(viewer: Viewer) -> Recipe:
    builder = _builder(viewer)
    for row in builder.rows:
        require_valid(row)
    if builder.recipe is None:
        raise InvalidInput(f"An audience has 1 to {MAX_PARTS} conditions.")
    return builder.recipe


def _results(viewer: Viewer, recipe: Recipe, saved: str) -> dict[str, Any]:
    # Each part is worked out once, so that the size, the picture and the list agree.
    parts = [part.frozen() for part in recipe.audiences()]
    users = recipe.joined(parts).snapshot()
    state = parameters_of(recipe.parts) | ({"saved": saved} if saved else {})
    return {
        "size": len(users),
        "sentence": describe_recipe(recipe),
        "save_url": viewer.may(*SAVE_AUDIENCES) and viewer.url("audience-save", **state),
        "name_form": NameForm(initial={"name": saved}),
        "segment_url": viewer.may(VIEW_USERS, CHANGE_SEGMENTS)
        and viewer.url("audience-into-segment", **state),
        "segment_form": IntoSegmentForm(),
        **overlap_context(recipe, parts),
        **members_context(viewer, users, viewer.url("audience-csv", **state)),
    }


def _summary(site: Site, saved: SavedAudience) -> tuple[str, int | None]:
    try:
        recipe = Recipe.parse(site, saved.parts)
        return saved.description or describe_recipe(recipe), len(recipe.audience())
    except (InvalidInput, NotFound) as error:
        return str(error), None
