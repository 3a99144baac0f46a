"""Adding a site, and changing its host names and time zone."""

from typing import Any

from django import forms
from django.apps import apps
from django.contrib import messages
from django.contrib.contenttypes.models import ContentType
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.csrf import csrf_protect

from tallyboard.conf import get_config
from tallyboard.errors import InvalidInput, NotFound
from tallyboard.periods import WEEKDAYS
from tallyboard.web.once import announce, once
from visits.counters.hosts import SavedSite, add_site, change_site, hosts_of, typed_site_name, zone_names
from visits.counters.sites import usual_first_weekday
from visits.host_lists import parse_hosts
from visits.models import RecordedDay
from visits.web.views.viewer import Viewer, site_page

CHANGE_SITES = "visits.change_site"

_AS_TYPED = {"autocapitalize": "none", "spellcheck": "false"}
_ADDITION, _CHANGE = 1, 2  # Admin's own, whose models cannot be imported by a project without it.


class SiteForm(forms.Form):
    hosts = forms.CharField(
        label="Host names",
        required=False,
        widget=forms.Textarea({"rows": 4, "placeholder": "example.com\nshop.example.com", **_AS_TYPED}),
        help_text="One on each line. You can paste addresses. With www. and without, it is the same host.",
    )
    time_zone = forms.ChoiceField(
        required=False, help_text="Where its days begin. It cannot be changed once the site has data."
    )
    first_day_of_week = forms.ChoiceField(
        label="First day of the week", required=False, help_text="For charts, retention and “Last week”."
    )

    def clean_hosts(self) -> tuple[str, ...]:
        try:
            return parse_hosts(self.cleaned_data["hosts"])
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None

    def offer_zones(self, unchosen: str) -> None:
        """The first choice sends nothing, so a form that was left alone changes no site's zone."""
        self.fields["time_zone"].choices = [  # type: ignore[attr-defined]
            ("", unchosen),
            *((name, name.replace("_", " ")) for name in zone_names()),
        ]

    def offer_weekdays(self, unchosen: str) -> None:
        self.fields["first_day_of_week"].choices = [  # type: ignore[attr-defined]
            ("", unchosen),
            *((name, name) for name in WEEKDAYS),
        ]


class NewSiteForm(SiteForm):
    name = forms.CharField(
        widget=forms.TextInput(_AS_TYPED),
        help_text="Such as shop or example.com. It cannot be changed. A site that exists gains the hosts.",
    )
    field_order = ["name"]

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        self.fields["hosts"].required = True
        self.offer_zones(f"As in the settings ({get_config().time_zone})")
        self.offer_weekdays(f"As in the settings ({WEEKDAYS[usual_first_weekday()]})")

    def clean_name(self) -> str:
        try:
            return typed_site_name(self.cleaned_data["name"])
        except InvalidInput as error:
            raise forms.ValidationError(str(error)) from None

    def save(self) -> SavedSite:
        return add_site(
            *(self.cleaned_data[name] for name in ("name", "hosts", "time_zone", "first_day_of_week"))
        )


class ChangeSiteForm(SiteForm):
    seen = forms.CharField(widget=forms.HiddenInput, required=False)  # The hosts that the page showed.

    def __init__(self, data: Any, viewer: Viewer) -> None:
        self.site, hosts = viewer.site, hosts_of(viewer.site.name)
        super().__init__(data, initial={"hosts": "\n".join(hosts), "seen": " ".join(hosts)})
        self.offer_zones(f"Keep {self.site.calendar.zone}")
        self.offer_weekdays(f"Keep {self.site.calendar.first_weekday_name}")
        if self.site.has_data():
            zone = self.fields["time_zone"]
            zone.widget.attrs["disabled"] = True  # Not the field: an older page's choice gets an answer.
            zone.help_text = "The site has data, so it keeps its time zone."

    def save(self) -> SavedSite:
        given = self.cleaned_data
        return change_site(
            self.site.name,
            given["hosts"],
            given["time_zone"],
            given["first_day_of_week"],
            seen=given["seen"].split(),
        )


@csrf_protect
@once
@site_page(CHANGE_SITES)
def add(viewer: Viewer) -> HttpResponse:
    return _answer(viewer, NewSiteForm(_sent(viewer.request)), "Add a site", "Add site", "overview")


@csrf_protect
@once
@site_page(CHANGE_SITES)
def edit(viewer: Viewer) -> HttpResponse:
    form = ChangeSiteForm(_sent(viewer.request), viewer)
    return _answer(viewer, form, f"Change {viewer.site.name}", "Save site", "site")


def _sent(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None


def _answer(
    viewer: Viewer, form: NewSiteForm | ChangeSiteForm, heading: str, verb: str, back: str
) -> HttpResponse:
    if form.is_valid():
        try:
            saved = form.save()
        except (InvalidInput, NotFound) as error:
            form.add_error(None, str(error))
        else:
            _report(viewer.request, saved)
            return redirect(viewer.url("site", site=saved.site.name))
    context = {"form": form, "heading": heading, "verb": verb, "back": viewer.url(back)}
    return viewer.render("visits/site_form.html", "site", context, 400 if form.errors else 200)


def _report(request: HttpRequest, saved: SavedSite) -> None:
    announce(request, saved.summary)
    if saved.warning:
        announce(request, saved.warning, messages.WARNING)
    if saved.is_changed and apps.is_installed("django.contrib.admin"):
        assert request.user.pk is not None
        apps.get_model("admin", "LogEntry").objects.create(
            user_id=request.user.pk,
            content_type=ContentType.objects.get_for_model(RecordedDay),
            object_repr=f"The site {saved.site.name}",
            action_flag=_ADDITION if saved.is_new else _CHANGE,
            change_message=saved.summary,
        )
