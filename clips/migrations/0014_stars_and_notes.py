from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0013_each_clip_has_its_own_correction'),
    ]

    operations = [
        migrations.AddField(
            model_name='clip',
            name='note',
            field=models.TextField(blank=True, help_text="An operator's own. It is never published."),
        ),
        migrations.AddField(
            model_name='clip',
            name='starred_at',
            field=models.DateTimeField(blank=True, help_text='It ranks above every clip with no star.', null=True),
        ),
        migrations.AlterField(
            model_name='event',
            name='kind',
            field=models.CharField(choices=[('seen', 'Seen'), ('heard', 'Heard'), ('failure', 'A clip failed'), ('channel', 'Channel down'), ('disk', 'Disk low or missing'), ('card', 'Card done'), ('camera', 'Camera down'), ('work', 'Work has stopped'), ('backup', 'Backup failed'), ('daily', 'Daily report'), ('film', "The week's film is ready")], max_length=10),
        ),
        migrations.AddIndex(
            model_name='clip',
            index=models.Index(condition=models.Q(('starred_at__isnull', False)), fields=['id'], name='starred_clips'),
        ),
    ]
