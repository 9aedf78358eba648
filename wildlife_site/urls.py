from django.contrib import admin
from django.urls import path
from django.views.generic import RedirectView

from wildlife_site.console import views

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("media/<int:clip_id>/<str:kind>", views.clip_media, name="clip_media"),
    path("admin/fetch-models/", admin.site.admin_view(views.fetch_models), name="fetch_models"),
    path("admin/", admin.site.urls),
]
