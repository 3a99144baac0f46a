"""What runs inside the hosts: the standalone site's URLs, and two more."""

import json
import os
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management import call_command
from django.http import HttpResponse, JsonResponse
from django.test import Client
from django.urls import path
from django.utils import timezone

from analytics_site import urls
from leaderboard.ranking import Leaderboard
from tallyboard.models import ApiToken, Scope
from tests.soak.traffic import BOARD, LATE_DAYS
from visits.tracking import record_visit


def page(request, number):
    return HttpResponse("<p>Hello</p>")


def late(request, number):
    """Records a visit on a closed day, whose other hits are already sealed."""
    when = timezone.now() - timedelta(days=LATE_DAYS[number % len(LATE_DAYS)])
    record_visit(user_id=f"late-{number % 50}", path=request.path, when=when)
    return JsonResponse({})


urlpatterns = [path("page/<int:number>/", page), path("late/<int:number>/", late), *urls.urlpatterns]


def naming_the_worker(get_response):
    def middleware(request):
        response = get_response(request)
        response["X-Worker"] = os.getpid()
        return response

    return middleware


def prepare():
    """Prints what lets the clients in."""

    def cookie(user):
        client = Client()
        client.force_login(user)
        return f"{settings.SESSION_COOKIE_NAME}={client.cookies[settings.SESSION_COOKIE_NAME].value}"

    call_command("migrate", verbosity=0)
    Leaderboard.create(BOARD, operator="sum")
    access = {
        "owner": cookie(User.objects.create_superuser("owner")),
        "members": [cookie(User.objects.create_user(f"member-{number}")) for number in range(50)],
        "token": ApiToken(name="soak", scope=Scope.BOARD_WRITE, target=BOARD).issue(),
    }
    print(json.dumps(access))


def print_scores():
    print(json.dumps({row.player: int(row.score) for row in Leaderboard.open(BOARD)}))
