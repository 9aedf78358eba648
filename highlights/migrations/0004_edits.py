import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0014_stars_and_notes'),
        ('highlights', '0003_withdrawal'),
    ]

    operations = [
        migrations.CreateModel(
            name='HighlightEdit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('source_start_s', models.FloatField()),
                ('source_end_s', models.FloatField()),
                ('trimmed_start_s', models.FloatField()),
                ('trimmed_end_s', models.FloatField()),
                ('title', models.CharField(blank=True, max_length=100)),
                ('description', models.TextField(blank=True)),
                ('clip', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='highlight_edits', to='clips.clip')),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.AddField(
            model_name='highlight',
            name='edit',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='highlights.highlightedit'),
        ),
    ]
