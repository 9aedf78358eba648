"""Checks what the product needs, and says how to mend each fault. It changes nothing."""

from collections.abc import Callable, Iterator

from django.db import DatabaseError

from wildlife_site.ops.doctor import machine, services
from wildlife_site.ops.doctor.findings import Finding, fault, note

CHECKS: dict[str, Callable[[], Iterator[Finding]]] = {
    "Programs": machine.programs,
    "Database": services.database,
    "Encoders": machine.encoders,
    "GPU": machine.gpu,
    "Fonts": machine.fonts,
    "Models": machine.models,
    "Disk": services.disk,
    "Health": services.running,
}


def examine() -> Iterator[tuple[str, Finding]]:
    for subject, check in CHECKS.items():
        try:
            for finding in check():
                yield subject, finding
        except DatabaseError:
            yield subject, note("The rest of this check needs the database.", "Mend that first.")
        except Exception as error:
            yield (
                subject,
                fault(
                    f"It could not be checked: {' '.join(str(error).split())}", "Mend the faults above first."
                ),
            )
