"""Models, workers, the settings file, Flower and the fresh start."""

import httpx
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, Q, Sum
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import content_disposition_header
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods

from clips.inference import choice
from clips.models import Clip, Job, StageRun
from clips.models.stages import Priority, Stage
from clips.pipeline import jobs
from highlights.models import Highlight
from streaming.models import Compilation
from wildlife_site import home
from wildlife_site.console import settings_file
from wildlife_site.console.responses import action, page
from wildlife_site.console.settings_reading import as_text
from wildlife_site.ops.disk import fresh_start
from wildlife_site.ops.supervisor import workers
from wildlife_site.ops.supervisor.flower import FLOWER
from wildlife_site.web.access import is_operator, is_superuser, only
from wildlife_site.web.action_log import log

PHRASES = {"reset": "reset everything", "erase": "erase all footage"}


@only(is_operator)
def system(request: HttpRequest) -> HttpResponse:
    latest = (
        StageRun.objects.filter(state=StageRun.State.DONE)
        .order_by("-pk")
        .values_list("stage", "device")[:500]
    )
    devices = {stage: device for stage, device in reversed(list(latest)) if device}
    jobs = {Stage.GATE: "Decoding and detecting", Stage.SIGHT: "Naming by sight", Stage.RENDER: "Encoding"}
    hardware = {job: devices.get(stage) for stage, job in jobs.items()}
    return page(request, "system", "System", hardware=hardware, gpu_problem=choice.gpu_report().problem)


@action
def fetch_models(request: HttpRequest) -> str:
    jobs.ask_for(Job.Kind.BETTER_MODELS, Priority.URGENT)
    return log(request, "Models", "Trying for the better models.")


@action
def restart_workers(request: HttpRequest) -> str:
    workers.restart()
    return log(request, "Workers", "The workers will restart when they have finished what is in hand.")


@only(is_operator)
def export_settings(request: HttpRequest) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, "wildlife-settings.yaml")}
    return HttpResponse(
        settings_file.export(), content_type="application/yaml; charset=utf-8", headers=headers
    )


@only(is_operator)
def import_settings(request: HttpRequest) -> HttpResponse:
    """First shows what would change, and applies it when the same text comes back and changes the same."""
    text, changes, problems = request.POST.get("text", ""), None, []
    agreed = request.POST.get("shown", "") if "apply" in request.POST else ""
    if request.method == "POST":
        try:
            text = as_text(file.read()) if (file := request.FILES.get("file")) else text
            changes = settings_file.load(text, agreed=agreed)
        except ValidationError as error:
            problems = error.messages
    shown = settings_file.digest(changes or [])
    if changes is not None and shown == agreed:
        log(request, "Settings", f"Imported: {'; '.join(map(str, changes))}")
        messages.success(
            request, f"Changes made: {len(changes)}. To apply them to old clips, re-run those in the library."
        )
        return redirect("admin:clips_sitetuning_changelist")
    preview = {"changes": changes, "shown": shown, "is_shown_again": "apply" in request.POST}
    return page(request, "import_settings", "Import settings", text=text, problems=problems, **preview)


@only(is_superuser)
def start_afresh(request: HttpRequest) -> HttpResponse:
    if phrase := PHRASES.get(mode := request.POST.get("mode", "")):
        if request.POST.get("phrase", "").lower().split() != phrase.split():
            messages.error(request, f"Nothing was done. Type “{phrase}” to go ahead.")
        elif fresh_start.ask_for(erase=mode == "erase"):
            log(request, "Fresh start", f"Asked to {phrase}.")
            messages.success(request, "The fresh start is done as soon as the warning above has gone.")
            return redirect("status")
        else:
            messages.error(request, "A fresh start is already under way.")
    remade = Clip.objects.filter(original_deleted_at=None)
    counts = remade.aggregate(videos=Count("pk"), kept_s=Sum("kept_s", filter=Q(expired_at=None), default=0))
    counts["highlights"] = Highlight.objects.filter(clip__in=remade).count()
    counts["compilations"] = Compilation.objects.count()
    return page(request, "fresh_start", "Fresh start", phrases=PHRASES, counts=counts)


@csrf_exempt  # Flower runs read-only, and its task list is fetched with a POST
@only(is_operator)
@require_http_methods(["GET", "POST"])
def flower(request: HttpRequest, path: str) -> HttpResponse:
    if request.method == "POST" and path != "tasks/datatable":
        return HttpResponse("Flower is read-only here.", status=405, content_type="text/plain")
    headers = {
        name: request.headers[name] for name in ("Content-Type", "Accept") if request.headers.get(name)
    }
    if workers.started_here():  # or it would have no broker
        FLOWER.use()
    try:
        with httpx.Client(
            transport=httpx.HTTPTransport(uds=str(home.socket_of("flower")), verify=False), trust_env=False
        ) as client:
            answer = client.request(
                request.method or "GET",
                f"http://flower{request.get_full_path()}",
                content=request.body,
                headers=headers,
            )
    except httpx.TransportError:
        return HttpResponse(
            "The task monitor could not be started. It needs “wildlife up”, whose log web.log may say more.",
            status=503,
            content_type="text/plain; charset=utf-8",
        )
    passed_on = {
        name: answer.headers[name] for name in ("Content-Type", "Location") if name in answer.headers
    }
    return HttpResponse(answer.content, status=answer.status_code, headers=passed_on)
