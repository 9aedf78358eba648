"""A Camera Trap Data Package, version 1.0.2, as a zip file. Each camera is one deployment.

Its media are the published videos and photos, by name alone. A clip with a person and no animal is left out.
"""

import io
import json
import zipfile
from collections.abc import Iterator
from datetime import timedelta
from importlib.metadata import version
from typing import Any

from django.db.models import Count, Exists, Max, Min, OuterRef, Prefetch, Q
from django.utils import timezone

from clips.media.recording_time import moment_in
from clips.models import Camera, Output
from clips.models.outputs import IS_PHOTO
from clips.publishing import policy
from species.exports.scope import CannotExport, Scope, with_sightings
from species.exports.tables import as_csv
from species.models import Sighting, Species
from species.taxonomy.tree import enclosing_taxon

STANDARD = "https://raw.githubusercontent.com/tdwg/camtrap-dp/1.0.2"
METRES_IN_A_DEGREE = 111_320
# The standard wants every column, in this order.
COLUMNS = {
    "deployments": """
        deploymentID locationID locationName latitude longitude coordinateUncertainty deploymentStart
        deploymentEnd setupBy cameraID cameraModel cameraDelay cameraHeight cameraDepth cameraTilt
        cameraHeading detectionDistance timestampIssues baitUse featureType habitat deploymentGroups
        deploymentTags deploymentComments
    """,
    "media": """
        mediaID deploymentID captureMethod timestamp filePath filePublic fileName fileMediatype exifData
        favorite mediaComments
    """,
    "observations": """
        observationID deploymentID mediaID eventID eventStart eventEnd observationLevel observationType
        cameraSetupType scientificName count lifeStage sex behavior individualID individualPositionRadius
        individualPositionAngle individualSpeed bboxX bboxY bboxWidth bboxHeight classificationMethod
        classifiedBy classificationTimestamp classificationProbability observationTags observationComments
    """,
}
Row = dict[str, Any]


def stream(scope: Scope) -> Iterator[bytes]:
    return _zipped(Package(scope).files())


class Package:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        has_sighting = Exists(Sighting.objects.current().filter(clip=OuterRef("pk")))
        clips = scope.shared_clips().filter(has_sighting | Q(people_s=0))
        self._cameras = list(
            Camera.objects.filter(pk__in=clips.values("camera")).select_related("area").order_by("pk")
        )
        self._clips = clips.filter(camera__in=self._cameras).defer("media_json")
        self._species: set[Species] = set()
        if not self._cameras:
            raise CannotExport("There is no footage in that area and time, and a package cannot be empty.")
        if unplaced := sorted({one.area.name for one in self._cameras if not one.area.place}):
            raise CannotExport(
                f"Camtrap DP needs coordinates. Give some to {', '.join(unplaced)}, under Areas."
            )

    def files(self) -> Iterator[tuple[str, Iterator[bytes]]]:
        deployments = list(map(self._deployment, self._cameras))
        tables = {"deployments": deployments, "media": self._media(), "observations": self._observations()}
        for name, rows in tables.items():
            yield f"{name}.csv", as_csv(COLUMNS[name].split(), rows)
        yield "datapackage.json", iter([json.dumps(self._descriptor(deployments), indent=2).encode()])

    def _deployment(self, camera: Camera) -> Row:
        area, decimals = camera.area, self._scope.decimals
        latitude, longitude = self._scope.place_of(area) or ()
        clips = self._scope.shared_clips().filter(camera=camera)
        facts = clips.aggregate(
            first=Min("recorded_at"),
            last=Max("recorded_at"),
            longest_s=Max("filmed_s"),
            doubts=Count("pk", Q(time_doubtful=True)),
        )
        return {
            "deploymentID": f"camera-{camera.pk}",
            "locationID": f"area-{area.pk}",
            "locationName": area.name,
            "latitude": latitude,
            "longitude": longitude,
            "coordinateUncertainty": None
            if decimals is None
            else round(METRES_IN_A_DEGREE * 0.71 / 10**decimals),
            "deploymentStart": facts["first"].astimezone(area.zone),
            "deploymentEnd": (facts["last"] + timedelta(seconds=facts["longest_s"] + 1)).astimezone(
                area.zone
            ),
            "cameraID": camera.name,
            "timestampIssues": facts["doubts"] > 0,
            "deploymentComments": "Dated by its first and last footage, and placed by its area.",
        }

    def _media(self) -> Iterator[Row]:
        files = policy.published_outputs().filter(IS_PHOTO | Q(kind=Output.Kind.VIDEO)).order_by("pk")
        published = self._clips.filter(policy.is_published())
        for clip in with_sightings(
            published.prefetch_related(Prefetch("outputs", files, "files"), "photo_files")
        ):
            keys, edit_list = {one.kind: one.key for one in clip.files}, clip.edit_list
            common = {
                "deploymentID": f"camera-{clip.camera_id}",
                "captureMethod": "timeLapse" if clip.photos and not clip.is_burst else "activityDetection",
                "filePublic": False,
                "mediaComments": f"timeSource:{clip.time_source}",
            }
            if not clip.photos and (key := keys.get(Output.Kind.VIDEO)):
                own = {"mediaID": f"clip-{clip.pk}", "timestamp": clip.time_at(edit_list.kept[0].start)}
                yield common | own | {"filePath": key, "fileName": clip.name, "fileMediatype": "video/mp4"}
            names = [one.name for one in clip.photo_files.all()]
            for index in (one.index for one in edit_list.photos if Output.photo_kind(one.index) in keys):
                yield common | {
                    "mediaID": f"clip-{clip.pk}-photo-{index + 1}",
                    "timestamp": clip.time_at(clip.photos.span_of(index).start),
                    "filePath": keys[Output.photo_kind(index)],
                    "fileName": names[index] if names else clip.name,
                    "fileMediatype": "image/jpeg",
                }

    def _observations(self) -> Iterator[Row]:
        for clip in with_sightings(
            self._clips.defer("edit_list_json").prefetch_related("triggered_by", "triggered")
        ):
            first, last = clip.triggered_by or clip, getattr(clip, "triggered", clip)
            event = {
                "deploymentID": f"camera-{clip.camera_id}",
                "eventID": f"clip-{first.pk}",
                "eventStart": min(one.recorded_at for one in (first, last)).astimezone(clip.area.zone),
                "eventEnd": max(moment_in(one.recorded_at, one.filmed_s) for one in (first, last)).astimezone(
                    clip.area.zone
                ),
                "observationLevel": "event",
                "observationTags": f"timeSource:{clip.time_source}",
            }
            for one in (one for one in clip.found if not one.is_repeat):
                self._species.add(one.species)
                yield (
                    event
                    | _observation(one)
                    | {"observationTags": f"detection:{one.kind}|{event['observationTags']}"}
                )
            if not clip.found and (clip.animal_s or not (first.animal_s or last.animal_s)):
                kind = "unknown" if clip.animal_s else "blank"
                yield event | {
                    "observationID": f"clip-{clip.pk}",
                    "observationType": kind,
                    "classificationMethod": "machine",
                }

    def _descriptor(self, deployments: list[Row]) -> Row:
        title = f"Camera traps at {', '.join(dict.fromkeys(one['locationName'] for one in deployments))}"
        longitudes, latitudes = ([one[name] for one in deployments] for name in ("longitude", "latitude"))
        points = sorted(set(zip(longitudes, latitudes, strict=True)))
        precision = {} if self._scope.decimals is None else {"coordinatePrecision": 10**-self._scope.decimals}
        taxa = {taxon["scientificName"]: taxon for taxon in map(_taxon, self._species)}
        return {
            "profile": f"{STANDARD}/camtrap-dp-profile.json",
            "name": "wildlife-pipeline-export",
            "title": title,
            "created": timezone.now().isoformat(timespec="seconds"),
            "contributors": [{"title": "Wildlife Pipeline", "role": "contributor"}],
            "sources": [{"title": "Wildlife Pipeline", "version": version("wildlife-pipeline")}],
            "project": {
                "title": title,
                "samplingDesign": "opportunistic",
                "captureMethod": ["activityDetection"],
                "individualAnimals": False,
                "observationLevel": ["event"],
            },
            **precision,
            "spatial": {
                "type": "MultiPoint",
                "coordinates": points,
                "bbox": [min(longitudes), min(latitudes), max(longitudes), max(latitudes)],
            },
            "temporal": {
                "start": str(min(one["deploymentStart"].date() for one in deployments)),
                "end": str(max(one["deploymentEnd"].date() for one in deployments)),
            },
            "taxonomic": [taxa[name] for name in sorted(taxa)],
            "resources": [
                {
                    "name": name,
                    "path": f"{name}.csv",
                    "profile": "tabular-data-resource",
                    "format": "csv",
                    "mediatype": "text/csv",
                    "encoding": "utf-8",
                    "schema": f"{STANDARD}/{name}-table-schema.json",
                }
                for name in COLUMNS
            ],
        }


def _observation(sighting: Sighting) -> Row:
    row = {
        "observationID": f"sighting-{sighting.pk}",
        "observationType": "animal",
        "scientificName": _taxon(sighting.species)["scientificName"],
        "count": sighting.count,
        "observationComments": f"{sighting.species}, from {sighting.source_start_s:.0f} s",
    }
    if sighting.decision:
        return row | {
            "classificationMethod": "human",
            "classifiedBy": "An operator",
            "classificationTimestamp": sighting.decision.made_at,
        }
    return row | {
        "classificationMethod": "machine",
        "classifiedBy": sighting.model_name,
        "classificationProbability": sighting.confidence,
    }


def _taxon(species: Species) -> Row:
    if not species.scientific_name:
        return dict(zip(("scientificName", "taxonRank"), enclosing_taxon(species.name), strict=True))
    rank = "subspecies" if species.scientific_name.count(" ") > 1 else "species"
    return {
        "scientificName": species.scientific_name,
        "taxonRank": rank,
        "vernacularNames": {"eng": species.name},
    }


class _Pipe(io.RawIOBase):
    """It cannot seek, so zipfile writes straight through."""

    def __init__(self) -> None:
        self.written = bytearray()

    def write(self, data: Any) -> int:
        self.written += data
        return len(data)


def _zipped(files: Iterator[tuple[str, Iterator[bytes]]]) -> Iterator[bytes]:
    pipe = _Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, chunks in files:
            with archive.open(name, "w") as member:
                for chunk in chunks:
                    member.write(chunk)
                    yield bytes(pipe.written)
                    pipe.written.clear()
    yield bytes(pipe.written)
