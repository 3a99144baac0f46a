"""Saving a page's filters by name, or its page patterns as a group."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from django.http import HttpResponse
from django.views.decorators.csrf import csrf_protect

from tallyboard.errors import InvalidInput
from tallyboard.web.access import View
from tallyboard.web.once import once
from visits.models import SavedFilter, SavedPageGroup
from visits.queries.matching import as_pattern
from visits.reports.filters import SAVED, Filter, as_texts, filter_named
from visits.reports.saved_filters import save_filter, save_page_group
from visits.web.views.saving import Saving
from visits.web.views.viewer import Viewer, site_page


class SavedAs(NamedTuple):
    model: type[SavedFilter | SavedPageGroup]
    page: str
    parameter: str  # The filter that names one.

    @property
    def permissions(self) -> list[str]:
        return [f"visits.{verb}_{self.model._meta.model_name}" for verb in ("add", "change")]


SAVED_AS = {
    "filter": SavedAs(SavedFilter, "filter-save", SAVED),
    "page group": SavedAs(SavedPageGroup, "page-group-save", "page_group"),
}


def pages_named(filters: Sequence[Filter]) -> list[str]:
    """Empty unless the filters say nothing else."""
    is_only_pages = len(filters) == 1 and filters[0].dimension == "page" and not filters[0].negated
    if not is_only_pages:
        return []
    return list(filters[0].values if filters[0].is_pattern else map(as_pattern, filters[0].values))


def saving_page(noun: Literal["filter", "page group"]) -> View:
    """It asks for a name, and then saves."""

    def view(viewer: Viewer) -> HttpResponse:
        saving = _saving(viewer, noun)
        return saving.answer() if viewer.request.method == "POST" else saving.ask()

    return csrf_protect(once(site_page(*SAVED_AS[noun].permissions)(view)))


def _saving(viewer: Viewer, noun: Literal["filter", "page group"]) -> Saving:
    kind, site, given = SAVED_AS[noun], viewer.site.name, dict(viewer.request.GET.lists())
    filters = viewer.query().filters
    lines, save = (
        (as_texts(filters), save_filter) if noun == "filter" else (pages_named(filters), save_page_group)
    )
    if not lines:
        raise InvalidInput(f"There is nothing to save as a {noun}. Filter the overview first.")
    days = {name: values for name, values in given.items() if not filter_named(name)}
    return Saving(
        viewer,
        noun,
        ", ".join(lines),
        opened_as="",
        names=[one.name for one in kind.model.of_site(site)],
        summary_of=lambda name: (", ".join(stored := kind.model.named(site, name).lines), stored),
        store=lambda name: save(site, name, lines),
        action=viewer.url(kind.page, **given),
        back=viewer.url("overview", **given),
        page_of=lambda name: viewer.url("overview", **days, **{kind.parameter: name}),
    )
