from django.apps import AppConfig


class SpeciesConfig(AppConfig):
    name = "species"

    def ready(self) -> None:
        from clips.publishing import pulls, withdrawal
        from species.models import Sighting
        from species.sightings import events, queries, records

        withdrawal.KINDS.append(withdrawal.Kind(Sighting, queries.with_published_pictures))
        pulls.LISTENERS += [records.withdraw_superseded, events.announce_changes]
