from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="home")),
    path("", include("wildlife_site.console.urls")),
    path("admin/", admin.site.urls),
]
