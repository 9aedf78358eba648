from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError
from rich.console import Console
from rich.progress import track

from clips.arguments import existing_area
from clips.errors import ModelUnavailable, Outage
from clips.inference import choice
from clips.inference.catalogue import Kind
from clips.models import Area
from species.evaluation import folders, report, scoring
from species.evaluation.dry_run import Setup
from species.naming.classifying import confidence_needed
from species.taxonomy.lists import checklist_for
from wildlife_site.ops.supervisor import model_setup, startup
from wildlife_site.ops.supervisor.programs import Role


class Command(BaseCommand):
    help = (
        "Score the models in use on your own videos and photos. Nothing is added to the library. "
        + folders.HOW_TO_SORT
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path, metavar="FOLDER")
        parser.add_argument(
            "--area", metavar="NAME", help="whose settings and species to use (default: the first area)"
        )

    def handle(self, *args: Any, folder: Path, area: str | None, **options: Any) -> None:
        chosen_area = existing_area(area) or Area.objects.default()
        try:
            examples = folders.examples_in(folder, chosen_area)
            startup.require_programs()
            model_setup.require_models([Role.GPU])
            setup = self._setup_for(chosen_area)
            progress = track(examples, "Examining", console=Console(stderr=True), transient=True)
            scores = [scoring.score(example, setup) for example in progress]
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        except (ModelUnavailable, Outage) as error:
            raise CommandError(error) from error
        self.stdout.write("\n".join(report.summary(scores)))
        if mistakes := list(report.mistakes(scores, folder)):
            self.stdout.write("\n  ".join(["\nLook at these:", *mistakes]))

    def _setup_for(self, area: Area) -> Setup:
        specs, models = zip(*map(choice.model_for, (Kind.DETECTOR, Kind.WITNESS, Kind.SIGHT)), strict=True)
        detector, witness, sight = (spec.title for spec in specs)
        self.stdout.write(
            f"{detector} finds animals, {sight} names them, and {witness} is the second check for people."
        )
        self.stdout.write(f"The settings and species are those of the area {area}.\n\n")
        confidence = confidence_needed(specs[-1], area.tuning(), has_place=bool(area.place))
        return Setup(choice.gate_models(), models[-1], area.tuning(), checklist_for(area), confidence)
