import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('highlights', '0005_youtube'),
    ]

    operations = [
        migrations.RemoveField(
            model_name='post',
            name='wait_s',
        ),
        migrations.AddField(
            model_name='post',
            name='not_before',
            field=models.DateTimeField(default=django.utils.timezone.now, editable=False),
        ),
    ]
