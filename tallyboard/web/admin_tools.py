"""Parts of the admin pages that the apps share."""

from html import unescape
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, reverse
from django.utils import timezone
from django.utils.formats import date_format
from django.utils.html import strip_tags
from django.utils.safestring import SafeString

from tallyboard import datetimes
from tallyboard.app_data import places
from tallyboard.did_you_mean import no_such
from tallyboard.models import Credential
from tallyboard.web.access import explain_failures
from tallyboard.web.once import once, remember_said, took_effect


class RedisAdmin(admin.ModelAdmin):
    """An admin whose pages, own ones included, explain an outage or a refusal, and take each form once."""

    class Media:
        js = ["tallyboard/forms.js"]

    @property
    def urls(self) -> list[URLPattern]:
        patterns = self.get_urls()
        for pattern in patterns:
            pattern.callback = explain_failures(once(pattern.callback))
        return patterns

    def message_user(self, request: HttpRequest, message: Any, *args: Any, **kwargs: Any) -> None:
        remember_said(
            request, unescape(strip_tags(message)) if isinstance(message, SafeString) else str(message)
        )
        super().message_user(request, message, *args, **kwargs)

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
        shared = {**self.admin_site.each_context(request), "opts": self.opts, "title": title}
        return TemplateResponse(request, template, {**shared, **context})


def places_of(kind: str) -> list[str]:
    """The names of the sites, or the slugs of the boards."""
    return [place.partition(":")[2] for place in places() if place.startswith(f"{kind}:")]


def offer_places(form: forms.ModelForm, field: str, *kinds: str) -> None:
    """Makes the field a list of the sites or boards. What the row holds already stays a choice."""
    if field in form.fields:
        own = [getattr(form.instance, field)] if form.instance.pk else []
        groups = {f"{kind.capitalize()}s": places_of(kind) for kind in kinds}
        groups["No longer there"] = [one for one in own if not any(one in names for names in groups.values())]
        choices = [(label, [(name, name) for name in names]) for label, names in groups.items() if names]
        form.fields[field].widget, form.fields[field].help_text = forms.Select(choices=choices), ""


def require_place(form: forms.ModelForm, field: str, kind: str) -> None:
    name, known = form.cleaned_data.get(field), places_of(kind)
    if name and name not in known and (form.instance.pk is None or {field, "scope"} & {*form.changed_data}):
        form.add_error(field, no_such(kind, name, known))


class CredentialAdmin(RedisAdmin):
    """Shows a new secret once, in the response and nowhere else."""

    actions = ["revoke"]
    change_form_template = "tallyboard/admin/credential.html"

    def secret_text(self, request: HttpRequest, secret: str) -> str:
        return secret

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["state"] if obj else []

    @admin.display(description="State")
    def state(self, credential: Credential) -> str:
        when = credential.revoked_at or credential.created_at
        day = date_format(timezone.template_localtime(when), "j M Y, H:i")  # type: ignore[attr-defined]
        return f"Revoked on {day}" if credential.revoked_at else f"Live since {day}"

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=form.changed_data)  # Not `revoked_at`, which another may have just set.
        else:
            obj.new_secret = obj.issue()

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        name = f"{self.admin_site.name}:{self.opts.app_label}_{self.opts.model_name}_change"
        own_page = self.has_view_permission(request) and reverse(name, args=[obj.pk])
        secret = self.secret_text(request, obj.new_secret)
        response = self.page(
            request, "tallyboard/admin/secret.html", f"{obj} is ready", secret=secret, own_page=own_page
        )
        remember_said(request, f"“{obj}” was made, and its secret cannot be shown again.")
        took_effect(response, own_page or reverse(f"{self.admin_site.name}:index"))
        return response

    @admin.action(description="Revoke the selected %(verbose_name_plural)s", permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Credential]) -> None:
        live = queryset.filter(revoked_at=None)
        revoked = [one for one in live if live.filter(pk=one.pk).update(revoked_at=datetimes.now())]
        for credential in revoked:
            self.log_change(request, credential, "Revoked.")
        if revoked:
            self.message_user(request, f"Revoked {', '.join(map(str, revoked))}.")
        else:
            self.message_user(request, "Nothing changed: that was revoked already.", messages.WARNING)
