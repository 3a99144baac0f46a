from django.contrib import admin

from tallyboard.admin_tools import CredentialAdmin
from tallyboard.models import ApiToken


@admin.register(ApiToken)
class ApiTokenAdmin(CredentialAdmin):
    list_display = ["name", "scope", "target", "created_at", "revoked_at"]
    list_filter = ["scope"]
    search_fields = ["name", "target"]
