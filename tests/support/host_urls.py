"""The views of a host project, with Tallyboard mounted beside them."""

from django.contrib.auth import get_user_model, login
from django.http import HttpResponse, HttpResponseNotModified, JsonResponse, StreamingHttpResponse
from django.urls import path, re_path

from analytics_site.urls import urlpatterns as site_patterns
from visits.tracking import track


def page(request, **captured):
    return HttpResponse("<p>Hello</p>")


def greeting(request):
    return HttpResponse(f"<p>Hello, {request.user}</p>")


async def async_page(request):
    return HttpResponse("<p>Hello</p>")


async def async_greeting(request):
    return HttpResponse(f"<p>Hello, {await request.auser()}</p>")


def sign_up(request):
    login(request, get_user_model().objects.create_user("new"), "django.contrib.auth.backends.ModelBackend")
    track("signup", request=request, plan="pro")
    return HttpResponse(status=302)


urlpatterns = [
    path("page/", page),
    path("greeting/", greeting),
    path("async/", async_page),
    path("async-greeting/", async_greeting),
    path("sign-up/", sign_up),
    path("product/<int:id>/", page),
    re_path(r"^archive/(?P<year>[0-9]{4})/$", page),
    path("reset/<uidb64>/<token>/", page),
    path("invite/<invite_key>/", page),
    path("any/<path:rest>", page),
    path("json/", lambda request: JsonResponse({})),
    path("unchanged/", lambda request: HttpResponseNotModified()),
    path("stream/", lambda request: StreamingHttpResponse(iter(["<p>", "Hello"]))),
    path("broken/<int:id>/", lambda request, id: HttpResponse(status=500)),
    *site_patterns,
]
