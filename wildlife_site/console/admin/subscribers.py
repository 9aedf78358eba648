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

from clips.addresses import WEB_SCHEMES, validate_address
from clips.models import Area, Event
from species.taxonomy.lists import ListError
from wildlife_site.console.admin.secret_fields import SecretField
from wildlife_site.console.responses import page
from wildlife_site.delivery import mqtt, notifications
from wildlife_site.delivery.filters import Filter
from wildlife_site.delivery.models import Broker, Notifier, Webhook

Rule = Notifier.Rule
USUAL_COOL_DOWNS_MIN = {Rule.NEW_SPECIES: 5, Rule.ALLOWLISTED: 30, Rule.FIRST_OF_DAY: 30, Rule.TROUBLE: 30}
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
        address = self.fields["new_address"]
        address.required = not self.instance.pk
        address.help_text = f"{address.help_text} {NOT_SHOWN}" if self.instance.pk else address.help_text
        self.fields["species"].widget.attrs["rows"] = 3

    def clean_species(self) -> str:
        try:
            Filter(species=self.cleaned_data["species"])
        except ListError as error:
            raise ValidationError(str(error)) from error
        return self.cleaned_data["species"]

    def clean(self) -> dict[str, Any]:
        asked, row = super().clean() or {}, self.instance
        row.area_ids, row.edited_at, row.error = (
            [area.pk for area in asked.get("areas", ())],
            timezone.now(),
            "",
        )
        row.address = asked.get("new_address") or row.address
        return asked


class WebhookForm(SubscriberForm):
    new_address = SecretField(2000, label="Address", help_text="Starting with https:// or http://.")
    kinds = _kinds_field()

    def clean_new_address(self) -> str:
        if address := self.cleaned_data["new_address"]:
            validate_address(address, WEB_SCHEMES, "https://host/path")
        return address


class BrokerForm(SubscriberForm):
    new_address = SecretField(
        2000,
        label="Address",
        help_text="Such as mqtt://homeassistant.local, or mqtts:// for TLS.",
    )
    new_password = SecretField(200, label="Password", help_text="Give it again with a new address.")
    kinds = _kinds_field()

    def clean_new_address(self) -> str:
        if address := self.cleaned_data["new_address"]:
            address = address if "://" in address else f"mqtt://{address}"
            validate_address(address, tuple(mqtt.PORTS), "mqtt://host or mqtts://host:port")
        return address

    def clean(self) -> dict[str, Any]:
        asked, row = super().clean(), self.instance
        parts = urlsplit(row.address)
        row.address = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
        asked["username"] = unquote(parts.username or "") or asked.get("username", "")
        # A new address may be another broker's, which must not be sent the old password.
        kept = "" if asked.get("new_address") else row.password
        row.password = asked.get("new_password") or unquote(parts.password or "") or kept
        return asked


def _switch(rule: Notifier.Rule) -> forms.Field:
    return forms.BooleanField(label=rule.label, required=False, widget=widgets.UnfoldBooleanSwitchWidget)


def _cool_down() -> forms.Field:
    widget = widgets.UnfoldAdminIntegerFieldWidget
    return forms.IntegerField(label="Cool-down (minutes)", min_value=0, max_value=7 * 24 * 60, widget=widget)


class NotifierForm(SubscriberForm):
    new_species, new_species_min = _switch(Rule.NEW_SPECIES), _cool_down()
    allowlisted, allowlisted_min = _switch(Rule.ALLOWLISTED), _cool_down()
    first_of_day, first_of_day_min = _switch(Rule.FIRST_OF_DAY), _cool_down()
    trouble, trouble_min = _switch(Rule.TROUBLE), _cool_down()
    digest = _switch(Rule.DIGEST)
    new_address = SecretField(
        2000,
        label="Apprise address",
        help_text="Such as ntfys://topic, tgram://token/chat or mailtos://user:password@host.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        rules = self.instance.rules
        self.initial.update(
            {rule.value: rule in rules if self.instance.pk else rule != Rule.FIRST_OF_DAY for rule in Rule}
        )
        self.initial.update(
            {f"{rule}_min": rules.get(rule, usual) for rule, usual in USUAL_COOL_DOWNS_MIN.items()}
        )

    def clean_new_address(self) -> str:
        if (address := self.cleaned_data["new_address"]) and not notifications.is_valid_address(address):
            raise ValidationError(
                "Apprise does not understand this. Give one address, as its documentation shows."
            )
        return address

    def clean(self) -> dict[str, Any]:
        asked = super().clean()
        self.instance.rules = {rule.value: asked.get(f"{rule}_min", 0) for rule in Rule if asked.get(rule)}
        return asked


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
        return page(request, "webhook_added", "Webhook added", webhook=obj)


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


@admin.register(Notifier)
class NotifierAdmin(SubscriberAdmin):
    form = NotifierForm
    fieldsets = [
        (None, {"fields": ["name", "new_address", "enabled"]}),
        (
            "Tell me of",
            {
                "description": "What happens during a rule's cool-down is sent together when it ends.",
                "fields": [
                    (rule.value, f"{rule}_min") if rule in USUAL_COOL_DOWNS_MIN else rule.value
                    for rule in Rule
                ],
            },
        ),
        (None, {"fields": ["areas", "species"]}),
    ]
