"""Parts of the admin pages that the apps share."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern
from django.utils import timezone

from tallyboard.access import explain_failures
from tallyboard.models import Credential


class RedisAdmin(admin.ModelAdmin):
    """An admin whose pages, own ones included, explain an outage or a refusal."""

    @property
    def urls(self) -> list[URLPattern]:
        patterns = self.get_urls()
        for pattern in patterns:
            pattern.callback = explain_failures(pattern.callback)
        return patterns

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
        shared = {**self.admin_site.each_context(request), "opts": self.opts, "title": title}
        return TemplateResponse(request, template, {**shared, **context})


class CredentialAdmin(RedisAdmin):
    """Shows a new secret once, in the response and nowhere else."""

    actions = ["revoke"]

    def secret_text(self, request: HttpRequest, secret: str) -> str:
        return secret

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save()
        else:
            obj.new_secret = obj.issue()

    def response_add(self, request: HttpRequest, obj: Any, post_url_continue: Any = None) -> HttpResponse:
        secret = self.secret_text(request, obj.new_secret)
        return self.page(request, "tallyboard/admin/secret.html", f"{obj} is ready", secret=secret)

    @admin.action(description="Revoke the selected %(verbose_name_plural)s", permissions=["change"])
    def revoke(self, request: HttpRequest, queryset: QuerySet[Credential]) -> None:
        live = queryset.filter(revoked_at=None)
        for credential in live:
            self.log_change(request, credential, "Revoked.")
        self.message_user(request, f"Revoked {live.update(revoked_at=timezone.now())}.")
