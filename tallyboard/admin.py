from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.models import CHANGE, DELETION
from django.contrib.auth import get_user_model
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header

from tallyboard import health, people, storage
from tallyboard.admin_pages import PagesAdmin, View, is_confirmed
from tallyboard.admin_tools import CredentialAdmin
from tallyboard.errors import REDIS_ERRORS
from tallyboard.keepers import Person, places
from tallyboard.models import ApiToken, Health, PersonalData, Storage


@admin.register(ApiToken)
class ApiTokenAdmin(CredentialAdmin):
    list_display = ["name", "scope", "target", "created_at", "revoked_at"]
    list_filter = ["scope"]
    search_fields = ["name", "target"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        kind = "board" if obj.scope.startswith("board") else "site"
        with suppress(*REDIS_ERRORS):
            if f"{kind}:{obj.target}" not in places():
                self.message_user(request, f"There is no {kind} {obj.target!r} yet.", messages.WARNING)
        super().save_model(request, obj, form, change)


@admin.register(Storage)
class StorageAdmin(PagesAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return self.page(request, "tallyboard/admin/storage.html", "Storage", storage=storage.measure())


@admin.register(Health)
class HealthAdmin(PagesAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        findings, sections = health.findings(), defaultdict(list)
        for finding in findings:
            sections[finding.section].append(finding)
        warnings = dict.fromkeys(finding.warning for finding in findings if finding.warning)
        template = "tallyboard/admin/health.html"
        return self.page(request, template, "Health", sections=dict(sections), warnings=warnings)


class PersonForm(forms.Form):
    kind = forms.ChoiceField(
        label="Who", choices={"user": "A user, by primary key", "player": "A player, by id"}
    )
    id = forms.RegexField(
        r"^[^\x00-\x1f\x7f]+$",
        max_length=255,
        strip=True,
        error_messages={"invalid": "Use printable characters."},
    )

    def person(self) -> Person:
        return Person(self.cleaned_data["kind"], self.cleaned_data["id"])


@admin.register(PersonalData)
class PersonalDataAdmin(PagesAdmin):
    def actions_by_name(self) -> dict[str, tuple[View, str]]:
        return {"export": (self.export, "export_personaldata"), "erase": (self.erase, "erase_personaldata")}

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return any(self.may(request, codename) for _, codename in self.actions_by_name().values())

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        form, context = PersonForm(request.GET or None), {}
        if form.is_valid():
            person = form.person()
            context = {
                "person": person,
                "places": _summary(person),
                "account": _account_named(person),
                **{f"{name}_url": self.url(name, **person._asdict()) for name in self.actions_by_name()},
            }
        return self.page(request, "tallyboard/admin/person.html", "Personal data", form=form, **context)

    def export(self, request: HttpRequest) -> HttpResponse:
        form = PersonForm(request.GET)
        if request.method != "POST" or not form.is_valid():
            return self.changelist_view(request)
        person = form.person()
        data = {**person._asdict(), "places": people.export(person, request.POST.getlist("leave_out"))}
        self.log(request, CHANGE, _name(person), "Exported.")
        response = JsonResponse(data, json_dumps_params={"indent": 2, "ensure_ascii": False})
        response["Content-Disposition"] = content_disposition_header(True, f"{person.kind}.json") or ""
        return response

    def erase(self, request: HttpRequest) -> HttpResponse:
        form = PersonForm(request.GET)
        if not form.is_valid():
            return self.changelist_view(request)
        person, leave_out = form.person(), request.POST.getlist("leave_out")
        if not is_confirmed(request):
            template, title = "tallyboard/admin/erase.html", f"Erase the {person.kind} {person.id}?"
            return self.page(
                request, template, title, preview=_summary(person, leave_out), leave_out=leave_out
            )
        # Logged first, so that one that is cut short is on record too.
        exceptions = f" but in {', '.join(filter(str.isprintable, leave_out))}" if leave_out else ""
        self.log(request, DELETION, _name(person), f"Erased everywhere{exceptions}.")
        people.erase(person, leave_out)
        self.message_user(request, f"The {person.kind} {person.id} has been erased.")
        return redirect(self.url("changelist"))


def _name(person: Person) -> str:
    return f"{person.kind.capitalize()} {person.id}"


def _account_named(person: Person) -> Any:
    """For when a username was typed in place of the id. "Nothing is stored" would then mislead."""
    model: Any = get_user_model()
    with suppress(model.DoesNotExist, ValidationError, ValueError):
        account = model._default_manager.get(**{model.USERNAME_FIELD: person.id})
        return account if person.kind == "user" and str(account.pk) != person.id else None
    return None


def _summary(person: Person, leave_out: Collection[str] = ()) -> dict[str, str]:
    return {
        place: ("Synthetic data. " if data.get("synthetic") else "")
        + (
            ", ".join(
                f"{name.replace('_', ' ')}: {len(value):,}"
                for name, value in data.items()
                if value and isinstance(value, list | dict)
            )
            or "only the id"
        )
        for place, data in people.export(person, leave_out).items()
    }
