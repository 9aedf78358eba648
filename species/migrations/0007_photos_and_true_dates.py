from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("species", "0006_withdrawal"),
    ]

    operations = [
        migrations.AddField(
            model_name="sighting",
            name="is_repeat",
            field=models.BooleanField(
                default=False,
                help_text="Its photo or video is one visit with another, whose sighting counts for both.",
            ),
        ),
    ]
