from django.apps import AppConfig


class SpeciesConfig(AppConfig):
    name = "species"

    def ready(self) -> None:
        from clips.publishing import pulls, withdrawal
        from species.models import Sighting
        from species.sightings import events, queries

        withdrawal.KINDS.append(withdrawal.Kind(Sighting, queries.with_published_pictures))
        pulls.LISTENERS.append(events.announce_changes)
