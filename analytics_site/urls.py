from django.contrib import admin
from django.urls import include, path
from django.views.generic import TemplateView

admin.site.site_header = admin.site.site_title = "Tallyboard admin"

urlpatterns = [
    path("", TemplateView.as_view(template_name="analytics_site/home.html"), name="home"),
    path("analytics/", include("visits.urls")),
    path("boards/", include("leaderboard.urls")),
    path("admin/", admin.site.urls),
]
