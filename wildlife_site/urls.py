from django.contrib import admin
from django.urls import path, re_path
from django.views.generic import RedirectView

from wildlife_site.console import views

urlpatterns = [
    path("", RedirectView.as_view(pattern_name="admin:index")),
    path("originals/<int:clip_id>", views.original, name="original"),
    path("media/<int:clip_id>/<str:kind>", views.clip_media, name="clip_media"),
    path("media/highlights/<int:highlight_id>/<str:name>", views.highlight_media, name="highlight_media"),
    re_path(r"^preview/(?P<name>[\w-]+\.(?:m3u8|mp4|m4s))$", views.preview_file, name="preview_file"),
    path("admin/control-channel/", admin.site.admin_view(views.control_channel), name="control_channel"),
    path("admin/fetch-models/", admin.site.admin_view(views.fetch_models), name="fetch_models"),
    path("admin/", admin.site.urls),
]
