from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('clips', '0014_stars_and_notes'),
    ]

    operations = [
        migrations.AlterField(
            model_name='event',
            name='kind',
            field=models.CharField(choices=[('seen', 'Seen'), ('heard', 'Heard'), ('failure', 'A clip failed'), ('channel', 'Channel down'), ('disk', 'Disk low or missing'), ('card', 'Card done'), ('camera', 'Camera down'), ('work', 'Work has stopped'), ('backup', 'Backup failed'), ('daily', 'Daily report'), ('film', "The week's film is ready"), ('youtube', 'Trouble with YouTube'), ('post', 'News from YouTube')], max_length=10),
        ),
    ]
