"""Run by version 0.2, to leave work that it has not yet done."""

from streaming.models import Compilation, CompilationJob
from wildlife_site.ops.disk import fresh_start

CompilationJob.objects.create(pk=7, order_json={"title": "June"})
CompilationJob.objects.create(pk=8, order_json={"title": "July"}, error="No room.")
Compilation.objects.create(output="/elsewhere/May.mp4", duration_s=1, job_number=41)
fresh_start.ask_for(erase=False)
print("{}")
