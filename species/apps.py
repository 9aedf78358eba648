from django.apps import AppConfig


class SpeciesConfig(AppConfig):
    name = "species"

    def ready(self) -> None:
        from clips.publishing import pulls
        from clips.publishing.reconciler import KINDS, Kind
        from clips.publishing.withdrawal import Files
        from species.models import Sighting
        from species.sightings import events, queries, records

        KINDS.append(Kind(Files(Sighting, queries.with_published_pictures)))
        pulls.LISTENERS += [records.withdraw_superseded, events.announce_changes]
