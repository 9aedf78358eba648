from collections.abc import Iterator

from species.exports import report_files
from species.management.writing import WritingCommand
from species.reports.report import Report
from species.reports.scope import Scope


class Command(WritingCommand):
    help = "Count each species' visits to each camera, as a spreadsheet or a page to print."
    formats = ("csv", "html")

    def stream(self, kind: str, scope: Scope) -> Iterator[bytes]:
        report = Report(scope)
        for doubt in report.doubted:
            where = f"{doubt.camera.area}: {doubt.camera}"
            self.warn(f"Left out for a doubtful time: {doubt.species} at {where}. Clips: {doubt.clips:,}.")
        if unwatched := report.unwatched:
            self.warn(f"Visits to a camera marked as not working, and so not in the rates: {unwatched:,}.")
        if report.withheld:
            self.warn(f"Clips that are held or taken down, and so left out: {report.withheld:,}.")
        return report_files.as_spreadsheet(report) if kind == "csv" else report_files.as_page(report)
