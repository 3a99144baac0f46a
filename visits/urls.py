from django.urls import path

from tallyboard.api import api_path
from visits.api import api
from visits.views import combine, day, live, overview, table
from visits.views.site_pages import SiteView, shared_page, site_page

app_name = "visits"

# A share link opens these too.
_TRAFFIC: list[tuple[str, SiteView, str]] = [
    ("", overview.overview, "overview"),
    ("live/", live.live, "live"),
    ("tables/<slug:name>/", table.table, "table"),
    ("tables/<slug:name>.csv", table.table_csv, "table-csv"),
]

urlpatterns = [
    *(path(route, site_page()(view), name=name) for route, view, name in _TRAFFIC),
    *(
        path(f"shared/<token>/{route}", shared_page(view), name=f"shared-{name}")
        for route, view, name in _TRAFFIC
    ),
    path("day/", day.day, name="day"),
    path("day/users.csv", day.users_csv, name="day-users-csv"),
    path("combine/", combine.combine, name="combine"),
    path("combine/users.csv", combine.users_csv, name="combine-users-csv"),
    api_path("api/", api),
]
