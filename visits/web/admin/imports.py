"""Importing Plausible's export after a preview, and removing an import."""

from io import BytesIO
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.models import ADDITION, DELETION
from django.db.models import Count, Max, Min, QuerySet, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from tallyboard.errors import InvalidInput, NotFound
from tallyboard.files.sheets import MAX_BYTES
from tallyboard.mounts import is_mounted, reverse_ours
from tallyboard.web.admin_pages import PagesAdmin, View, is_confirmed
from visits.counters.sites import Site, site_names
from visits.counters.uploads import fetch_upload, forget_upload, keep_upload
from visits.dimensions import DIMENSIONS
from visits.history.imported_days import remove_import
from visits.imports.export_files import files_in_zip
from visits.imports.plan import ImportPlan
from visits.imports.plausible import read_plausible
from visits.models import Import
from visits.reports.labels import span_label

_DAYS_SHOWN = 7


class ImportForm(forms.Form):
    site = forms.ChoiceField(choices=lambda: [(name, name) for name in site_names()])
    file = forms.FileField(label="Plausible's export", widget=forms.FileInput({"accept": ".zip"}))

    def clean_file(self) -> Any:
        if self.cleaned_data["file"].size > MAX_BYTES:
            raise forms.ValidationError(
                f"It is larger than {MAX_BYTES // 2**20} MB. Use the command import_plausible."
            )
        return self.cleaned_data["file"]


@admin.register(Import)
class ImportAdmin(PagesAdmin):
    def actions_by_name(self) -> dict[str, tuple[View, str]]:
        return {
            "preview": (self.preview, "add_import"),
            "confirm": (self.confirm, "add_import"),
            "remove": (self.remove, "delete_import"),
        }

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return self._list(request, ImportForm(initial={"site": request.GET.get("site") or Site.open().name}))

    def preview(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST":
            return redirect(self.url("changelist"))
        form = ImportForm(request.POST, request.FILES)
        if form.is_valid():
            site, file = Site.open(form.cleaned_data["site"]), form.cleaned_data["file"]
            try:
                plan = _plan(site, content := file.read())
            except InvalidInput as error:
                form.add_error("file", str(error))
            else:
                return self._preview(
                    request, plan, file.name, keep_upload(site, content) if plan.days else ""
                )
        return self._list(request, form)

    def confirm(self, request: HttpRequest) -> HttpResponse:
        if request.method != "POST":
            return redirect(self.url("changelist"))
        site = Site.existing(request.POST.get("site"))
        upload, file_name = request.POST.get("upload", ""), request.POST.get("file_name", "")
        plan = _plan(site, fetch_upload(site, upload))
        if plan.mark != request.POST.get("mark"):
            warning = (
                "The site's days have changed since the preview, so nothing was imported. Check this one."
            )
            self.message_user(request, warning, messages.WARNING)
            return self._preview(request, plan, file_name, upload)
        if origin := plan.carry_out(file_name, request.user.get_username()):
            self.report(request, ADDITION, str(origin), f"Imported into {site.name}: {plan.contents}.")
        forget_upload(site, upload)
        return redirect(self.url("changelist", site=site.name))

    def remove(self, request: HttpRequest) -> HttpResponse:
        number = request.GET.get("id", "")
        origin = _imports().filter(pk=number).first() if number.isdecimal() and len(number) < 19 else None
        if origin is None:
            raise NotFound("There is no such import. It may have been removed already.")
        if not is_confirmed(request):
            preview = {
                "Days": f"{origin.count:,}",
                "Range": span_label(origin.first, origin.last),
                "Visits": f"{origin.visits:,}",
            }
            return self.page(request, "visits/admin/remove_import.html", f"Remove {origin}?", preview=preview)
        self.report(
            request, DELETION, str(origin), f"Removed {origin}. Imported days: {remove_import(origin):,}."
        )
        return redirect(self.url("changelist"))

    def _list(self, request: HttpRequest, form: ImportForm) -> HttpResponse:
        may_look = self.may(request, "view_traffic") and is_mounted("visits")
        rows = [
            (
                one,
                span_label(one.first, one.last),
                may_look
                and reverse_ours(
                    "visits:overview", query={"site": one.site, "from": one.first, "to": one.last}
                ),
                self.may(request, "delete_import") and self.url("remove", id=one.pk),
            )
            for one in _imports()
        ]
        preview_url = self.may(request, "add_import") and self.url("preview")
        return self.page(
            request, "visits/admin/imports.html", "Imports", rows=rows, form=form, preview_url=preview_url
        )

    def _preview(self, request: HttpRequest, plan: ImportPlan, file_name: str, upload: str) -> HttpResponse:
        lists = {name for day in plan.days.values() for name in day.lists}
        context = {
            "plan": plan,
            "lists": [one.title for one in DIMENSIONS if one.name in lists],
            "latest": [(day, one.totals) for day, one in plan.days.items()][-_DAYS_SHOWN:],
            "carried": {"site": plan.site.name, "upload": upload, "file_name": file_name, "mark": plan.mark},
            "confirm_url": self.url("confirm"),
        }
        return self.page(
            request,
            "visits/admin/import_preview.html",
            f"Import {file_name} into {plan.site.name}?",
            **context,
        )


def _plan(site: Site, content: bytes) -> ImportPlan:
    return ImportPlan(site, read_plausible(files_in_zip(BytesIO(content))))


def _imports() -> QuerySet[Any]:
    found = Import.objects.annotate(
        count=Count("days"), first=Min("days__day"), last=Max("days__day"), visits=Sum("days__visits")
    )
    return found.filter(count__gt=0).order_by("-made_at")
