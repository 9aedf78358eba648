from typing import Any
from urllib.parse import unquote, urlsplit

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from unfold import widgets
from unfold.admin import ModelAdmin

from clips.addresses import WEB_SCHEMES, is_same_host, validate_address
from clips.models import Area, Event
from species.taxonomy.lists import ListError
from wildlife_site.console.admin.secret_fields import SecretField
from wildlife_site.console.pages.connections import NEW_WEBHOOK
from wildlife_site.delivery import mqtt
from wildlife_site.delivery.filters import Filter
from wildlife_site.delivery.models import Broker, Watchdog, Webhook

NOT_SHOWN = "It is not shown again; leave it empty to keep it."


def _kinds_field() -> forms.Field:
    return forms.MultipleChoiceField(
        label="Only these kinds",
        required=False,
        choices=Event.Kind.choices,
        widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="None means all. With areas or species chosen, tick any trouble that you want too.",
    )


class SubscriberForm(forms.ModelForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if address := self.fields.get("new_address"):
            address.required = not self.instance.pk
            address.help_text = f"{address.help_text} {NOT_SHOWN}" if self.instance.pk else address.help_text

    def clean(self) -> dict[str, Any]:
        asked, row = super().clean() or {}, self.instance
        row.edited_at, row.error, row.address = timezone.now(), "", asked.get("new_address") or row.address
        return asked


class FilteredForm(SubscriberForm):
    areas = forms.ModelMultipleChoiceField(
        Area.objects.all(),
        label="Only these areas",
        required=False,
        widget=widgets.UnfoldAdminCheckboxSelectMultipleWidget,
        help_text="None means all.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.initial["areas"] = self.instance.area_ids
        self.fields["species"].widget.attrs["rows"] = 3

    def clean_species(self) -> str:
        try:
            Filter(species=self.cleaned_data["species"])
        except ListError as error:
            raise ValidationError(str(error)) from error
        return self.cleaned_data["species"]

    def clean(self) -> dict[str, Any]:
        asked = super().clean()
        self.instance.area_ids = [area.pk for area in asked.get("areas", ())]
        return asked


class WebAddressForm(SubscriberForm):
    def clean_new_address(self) -> str:
        if address := self.cleaned_data["new_address"]:
            validate_address(address, WEB_SCHEMES, "https://host/path")
        return address


class WebhookForm(WebAddressForm, FilteredForm):
    new_address = SecretField(2000, label="Address", help_text="Starting with https:// or http://.")
    kinds = _kinds_field()


class BrokerForm(FilteredForm):
    new_address = SecretField(
        2000,
        label="Address",
        help_text="Such as mqtt://homeassistant.local, or mqtts:// for TLS.",
    )
    new_password = SecretField(200, label="Password", help_text="Leave it empty to keep it.")
    kinds = _kinds_field()

    def clean_new_address(self) -> str:
        if address := self.cleaned_data["new_address"]:
            address = address if "://" in address else f"mqtt://{address}"
            validate_address(address, tuple(mqtt.PORTS), "mqtt://host or mqtts://host:port")
        return address

    def clean(self) -> dict[str, Any]:
        old_address = self.instance.address
        asked, row = super().clean(), self.instance
        parts = urlsplit(row.address)
        row.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        asked["username"] = unquote(parts.username or "") or asked.get("username", "")
        typed = asked.get("new_password") or unquote(parts.password or "")
        kept = row.password if is_same_host(row.address, old_address) else ""
        if row.password and asked["username"] and not (typed or kept):
            raise ValidationError(
                {"new_password": "Give the password again, since it would go to another host."}
            )
        row.password = typed or kept
        return asked


class WatchdogForm(WebAddressForm):
    new_address = SecretField(
        2000,
        label="Address to ping",
        help_text="Your watchdog gives you this, as in https://hc-ping.com/…. It is pinged every minute.",
    )


class SubscriberAdmin(ModelAdmin):
    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return redirect("connections")

    def save_model(self, request: HttpRequest, obj: Any, form: forms.ModelForm, change: bool) -> None:
        senders = {"id", "cursor", "delivered_at", "waiting", "sent_at"}
        obj.save(update_fields={field.name for field in obj._meta.fields} - senders if change else None)


@admin.register(Webhook)
class WebhookAdmin(SubscriberAdmin):
    form = WebhookForm
    fields = ["name", "new_address", "enabled", "areas", "species", "kinds"]

    def response_add(self, request: HttpRequest, obj: Webhook, *args: Any) -> HttpResponse:
        request.session[NEW_WEBHOOK] = obj.pk
        return redirect("connections")


@admin.register(Broker)
class BrokerAdmin(SubscriberAdmin):
    form = BrokerForm
    fields = [
        "name",
        "new_address",
        "username",
        "new_password",
        "topic",
        "discovery",
        "enabled",
        "areas",
        "species",
        "kinds",
    ]


@admin.register(Watchdog)
class WatchdogAdmin(SubscriberAdmin):
    form = WatchdogForm
    fields = ["name", "new_address", "enabled"]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> forms.Field | None:
        if db_field.name == "enabled":
            kwargs["help_text"] = "While this is off, your watchdog hears nothing, and will raise the alarm."
        return super().formfield_for_dbfield(db_field, request, **kwargs)
