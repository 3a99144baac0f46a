from django.contrib import admin
from django.http import HttpRequest
from django.urls import reverse

from tallyboard.admin_tools import CredentialAdmin
from visits.models import ShareLink


@admin.register(ShareLink)
class ShareLinkAdmin(CredentialAdmin):
    list_display = ["name", "site", "created_at", "revoked_at"]

    def secret_text(self, request: HttpRequest, secret: str) -> str:
        return request.build_absolute_uri(reverse("visits:shared-overview", args=[secret]))
