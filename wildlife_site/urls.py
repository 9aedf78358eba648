from django.contrib import admin
from django.urls import include, path, re_path
from django.views.generic import RedirectView

from wildlife_site.api.v1 import api, no_such_address
from wildlife_site.ops.monitoring import metrics, readiness

admin.autodiscover()

urlpatterns = [
    path("readyz", readiness.readyz),
    path("metrics", metrics.metrics),
    path("api/v1/", api.urls),
    re_path("^api/", no_such_address),
    path("", RedirectView.as_view(pattern_name="home")),
    path("", include("wildlife_site.console.urls")),
    path("admin/", admin.site.urls),
]
