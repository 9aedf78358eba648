import django.core.validators
import django.utils.timezone
from django.db import migrations, models

import wildlife_site.delivery.models


class Migration(migrations.Migration):
    dependencies = [
        ("delivery", "0001_events"),
    ]

    operations = [
        migrations.CreateModel(
            name="Email",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("address", models.CharField(max_length=2000)),
                (
                    "enabled",
                    models.BooleanField(default=True, help_text="While it is off, its events wait for it."),
                ),
                ("area_ids", models.JSONField(blank=True, default=list)),
                (
                    "species",
                    models.TextField(blank=True, help_text="Species or groups, one a line. Empty means all."),
                ),
                ("edited_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "cursor",
                    models.PositiveBigIntegerField(
                        default=wildlife_site.delivery.models.latest_event_id, editable=False
                    ),
                ),
                ("delivered_at", models.DateTimeField(editable=False, null=True)),
                ("error", models.TextField(blank=True, editable=False)),
                (
                    "rules",
                    models.JSONField(
                        default=dict, help_text="Each rule that is on, with its cool-down in minutes."
                    ),
                ),
                ("waiting", models.JSONField(default=dict, editable=False)),
                ("sent_at", models.JSONField(default=dict, editable=False)),
                ("recipient", models.EmailField(max_length=254, verbose_name="send to")),
                (
                    "sender",
                    models.EmailField(
                        blank=True,
                        help_text="If it is empty, the user name is used.",
                        max_length=254,
                        verbose_name="send from",
                    ),
                ),
                (
                    "security",
                    models.CharField(
                        choices=[
                            ("starttls", "STARTTLS, which is usually on port 587"),
                            ("tls", "SSL or TLS, which is usually on port 465"),
                            ("none", "None, for a mail server at home that needs no password"),
                        ],
                        default="starttls",
                        max_length=10,
                    ),
                ),
                (
                    "port",
                    models.PositiveIntegerField(
                        blank=True,
                        help_text="Leave it empty for the usual one.",
                        null=True,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(65535),
                        ],
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        blank=True,
                        help_text="Often your e-mail address.",
                        max_length=200,
                        verbose_name="user name",
                    ),
                ),
                ("password", models.CharField(blank=True, max_length=200)),
            ],
            options={
                "verbose_name": "e-mail",
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Watchdog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("address", models.CharField(max_length=2000)),
                (
                    "enabled",
                    models.BooleanField(default=True, help_text="While it is off, its events wait for it."),
                ),
                ("area_ids", models.JSONField(blank=True, default=list)),
                (
                    "species",
                    models.TextField(blank=True, help_text="Species or groups, one a line. Empty means all."),
                ),
                ("edited_at", models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                (
                    "cursor",
                    models.PositiveBigIntegerField(
                        default=wildlife_site.delivery.models.latest_event_id, editable=False
                    ),
                ),
                ("delivered_at", models.DateTimeField(editable=False, null=True)),
                ("error", models.TextField(blank=True, editable=False)),
            ],
            options={
                "ordering": ["pk"],
                "abstract": False,
            },
        ),
    ]
