from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path

from species.exports import FORMATS, ebird, photos, picture_folder, suffix_of
from species.management.writing import WritingCommand, save
from species.reports.scope import BLURS, USUAL_BLUR, CannotExport, Scope

BLUR_HELP = "of coordinates (default: %(default)s)"


class Command(WritingCommand):
    help = "Write the sightings out. An export of several files is a folder, unless its name ends in .zip."
    formats = FORMATS

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("--blur", type=str.lower, choices=BLURS, default=USUAL_BLUR, help=BLUR_HELP)
        add("--names", action="store_true", help="of areas and cameras, even where places are blurred")
        add("--recorder", default="", metavar="NAME", help="darwin-core: your name")
        add("--pictures", action="store_true", help="darwin-core: with each record's published picture")
        add("--place", action="store_true", help="photos: put the camera's coordinates in each")
        add(
            "--relative-to",
            type=lambda text: Path(text).resolve(),
            metavar="FOLDER",
            help="megadetector: only the videos from this folder, named as they are in it",
        )

    def stream(self, kind: str, scope: Scope) -> Iterator[bytes]:
        if scope.pictures and kind not in ("darwin-core", "photos"):
            raise CannotExport("--pictures goes with --format darwin-core.")
        if kind == "ebird":
            self.warn(ebird.RULES)
        return FORMATS[kind].stream(scope)

    def write(self, kind: str, scope: Scope, output: Path, *, overwrite: bool) -> None:
        if suffix_of(kind, scope) != ".zip" or output.suffix.lower() == ".zip":
            super().write(kind, scope, output, overwrite=overwrite)
            return
        if output.is_file() or (scope.pictures and output.suffix.lower() == ".csv"):
            raise CannotExport("This export has several files. Give a folder, or a name that ends in .zip.")
        listing = picture_folder.Listing(output, kind)
        if kind == "photos":
            paths, outdated = picture_folder.save(photos.files(scope), output, overwrite=overwrite)
            self.stdout.write(f"Pictures: {len(paths):,}.")
        else:
            paths, outdated = save(self.stream(kind, scope), output, overwrite=overwrite, unzip=True), []
        if kind != "camtrap-dp":
            self._clear_up(
                outdated + listing.left_over(paths if overwrite else set(paths) - set(outdated)),
                remove=overwrite,
            )

    def _clear_up(self, outdated: list[Path], *, remove: bool) -> None:
        if outdated and remove:
            for path in outdated:
                path.unlink()
            self.warn(f"Removed an earlier export's pictures that no longer belong: {len(outdated):,}.")
        elif outdated:
            self.warn(
                f"Pictures from an earlier export that have since been edited, renamed or withdrawn: "
                f"{len(outdated):,}, such as {outdated[0]}. Add --overwrite to replace or remove them."
            )
