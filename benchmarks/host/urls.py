import atexit
import os
from itertools import count
from pathlib import Path

from django.http import HttpRequest, HttpResponse
from django.urls import path

_served = count()


def article(request: HttpRequest, number: int) -> HttpResponse:
    next(_served)
    return HttpResponse("<p>Hello</p>")


@atexit.register
def _note_how_many_were_served() -> None:
    Path(os.environ["HOST_FOLDER"], f"served-{os.getpid()}").write_text(str(next(_served)))


urlpatterns = [path("articles/<int:number>/", article)]
