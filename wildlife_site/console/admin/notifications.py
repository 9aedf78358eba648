"""The forms for telling a person, through Apprise or by e-mail."""

from typing import Any

from django import forms
from django.contrib import admin
from django.core.exceptions import ValidationError
from unfold import widgets

from clips.addresses import is_address
from wildlife_site.console.admin.secret_fields import SecretField
from wildlife_site.console.admin.subscribers import FilteredForm, SubscriberAdmin
from wildlife_site.delivery import notifications
from wildlife_site.delivery.models import Email, Notifier, PersonSubscriber

Rule = PersonSubscriber.Rule
USUAL_COOL_DOWNS_MIN = {Rule.NEW_SPECIES: 5, Rule.ALLOWLISTED: 30, Rule.FIRST_OF_DAY: 30, Rule.TROUBLE: 30}
OFF_AT_FIRST = (Rule.FIRST_OF_DAY, Rule.DAILY)
RULES_AND_FILTERS: list[Any] = [
    (
        "Tell me of",
        {
            "description": "What happens during a rule's cool-down is sent together when it ends.",
            "fields": [
                (rule.value, f"{rule}_min") if rule in USUAL_COOL_DOWNS_MIN else rule.value for rule in Rule
            ],
        },
    ),
    (None, {"fields": ["areas", "species"]}),
]


def _switch(rule: PersonSubscriber.Rule) -> forms.Field:
    return forms.BooleanField(label=rule.label, required=False, widget=widgets.UnfoldBooleanSwitchWidget)


def _cool_down() -> forms.Field:
    widget = widgets.UnfoldAdminIntegerFieldWidget
    return forms.IntegerField(label="Cool-down (minutes)", min_value=0, max_value=7 * 24 * 60, widget=widget)


class RulesForm(FilteredForm):
    new_species, new_species_min = _switch(Rule.NEW_SPECIES), _cool_down()
    allowlisted, allowlisted_min = _switch(Rule.ALLOWLISTED), _cool_down()
    first_of_day, first_of_day_min = _switch(Rule.FIRST_OF_DAY), _cool_down()
    trouble, trouble_min = _switch(Rule.TROUBLE), _cool_down()
    digest, daily = _switch(Rule.DIGEST), _switch(Rule.DAILY)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        rules = self.instance.rules
        self.initial.update(
            {rule.value: rule in rules if self.instance.pk else rule not in OFF_AT_FIRST for rule in Rule}
        )
        self.initial.update(
            {f"{rule}_min": rules.get(rule, usual) for rule, usual in USUAL_COOL_DOWNS_MIN.items()}
        )

    def clean(self) -> dict[str, Any]:
        asked = super().clean()
        self.instance.rules = {rule.value: asked.get(f"{rule}_min", 0) for rule in Rule if asked.get(rule)}
        return asked


class NotifierForm(RulesForm):
    new_address = SecretField(
        2000,
        label="Where to send them",
        help_text="Install the ntfy app on your phone, subscribe to a topic, and type ntfys://topic here. "
        "Anyone who guesses the topic can read it, so make it long. Help lists other services.",
    )

    def clean_new_address(self) -> str:
        if (address := self.cleaned_data["new_address"]) and not notifications.is_valid_address(address):
            raise ValidationError(
                "This is no address that we understand. Give one, such as ntfys://your-topic."
            )
        return address


class EmailForm(RulesForm):
    address = forms.CharField(
        label="Mail server",
        max_length=253,
        widget=widgets.UnfoldAdminTextInputWidget,
        help_text="Your provider calls this the outgoing or SMTP server, as in smtp.gmail.com.",
    )
    new_password = SecretField(
        200,
        label="Password",
        help_text="Gmail, iCloud and Yahoo want an “app password”. It is not shown again.",
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["name"].help_text = "Anything that will remind you what this is, such as “My e-mail”."
        self.fields["recipient"].help_text = "The address at which you want the messages."
        self.fields["enabled"].help_text = "While this is off, the messages are saved up, and sent later."

    def clean_address(self) -> str:
        name = self.cleaned_data["address"].lower()
        if set(name) & set(":/@?#") or not is_address(f"smtp://{name}", ["smtp"]):
            raise ValidationError(
                "Give only the server's name, as in smtp.gmail.com. The port has its own field."
            )
        return name

    def clean(self) -> dict[str, Any]:
        asked, row = super().clean(), self.instance
        if self.errors:
            return asked
        typed = asked["new_password"]
        if row.password and asked["username"] and not typed and asked["address"] != row.address:
            raise ValidationError(
                {"new_password": "Give the password again, since it would go to another server."}
            )
        row.password = typed or (row.password if asked["username"] else "")
        if bool(row.password) != bool(asked["username"]):
            raise ValidationError({"username": "Give both a user name and a password, or neither."})
        if row.password and asked["security"] == Email.Security.NONE:
            raise ValidationError({"security": "Anyone on the way could read your password. Choose another."})
        return asked


@admin.register(Notifier)
class NotifierAdmin(SubscriberAdmin):
    form = NotifierForm
    fieldsets = [(None, {"fields": ["name", "new_address", "enabled"]}), *RULES_AND_FILTERS]


@admin.register(Email)
class EmailAdmin(SubscriberAdmin):
    form = EmailForm
    fieldsets = [
        (None, {"fields": ["name", "recipient", "enabled"]}),
        (
            "Your mail account",
            {"fields": ["address", "security", "port", ("username", "new_password"), "sender"]},
        ),
        *RULES_AND_FILTERS,
    ]
