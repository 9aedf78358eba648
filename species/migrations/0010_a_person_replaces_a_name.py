from django.db import migrations


def link_to_the_names_they_replaced(apps, editor):
    """A sighting that was confirmed, and then called a person, must not count as a visit again."""
    alias = editor.connection.alias
    people = apps.get_model("clips", "Decision").objects.using(alias).filter(action="person", replaces=None)
    sightings = apps.get_model("species", "Sighting").objects.using(alias)
    for person in list(people):
        named = sightings.filter(
            clip=person.clip_id,
            source_start_s=person.source_start_s,
            source_end_s=person.source_end_s,
            decision__action="name",
            decision__pk__lt=person.pk,
            decision__replaced_by=None,
        ).first()
        if named:
            people.filter(pk=person.pk).update(replaces=named.decision_id)


class Migration(migrations.Migration):
    dependencies = [("species", "0009_cameras_and_reports"), ("clips", "0018_help_for_coordinates")]

    operations = [migrations.RunPython(link_to_the_names_they_replaced, migrations.RunPython.noop)]
