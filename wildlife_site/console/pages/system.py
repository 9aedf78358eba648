"""The System page: models, workers, the settings file, Flower and the fresh start."""

import httpx
from django import forms
from django.contrib import messages
from django.db.models import Count, Q, Sum
from django.http import HttpResponse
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
from wildlife_site.console.routes import Answer, Context, Request, action, log, page, route
from wildlife_site.console.settings_reading import as_text
from wildlife_site.ops.disk import fresh_start
from wildlife_site.ops.supervisor import workers
from wildlife_site.ops.supervisor.flower import FLOWER
from wildlife_site.web.access import is_superuser

PHRASES = {"reset": "reset everything", "erase": "erase all footage"}
USES = {Stage.GATE: "Decoding and detecting", Stage.SIGHT: "Naming by sight", Stage.RENDER: "Encoding"}
NO_FLOWER = "The task monitor could not be started. It needs “wildlife up”, whose log web.log may say more."


@page("system/", "System")
def system_page(request: Request) -> Context:
    done = StageRun.objects.filter(state=StageRun.State.DONE).order_by("-pk").values_list("stage", "device")
    devices = {stage: device for stage, device in reversed(list(done[:500])) if device}
    hardware = {use: devices.get(stage) for stage, use in USES.items()}
    return {"hardware": hardware, "gpu_problem": choice.gpu_report().problem}


@action("fetch-models")
def fetch_models(request: Request) -> Answer:
    jobs.ask_for(Job.Kind.BETTER_MODELS, Priority.URGENT)
    return log(request, "Models", "Trying for the better models.")


@action("restart-workers")
def restart_workers(request: Request) -> Answer:
    workers.restart()
    return log(request, "Workers", "The workers will restart when they have finished what is in hand.")


@route("admin/system/settings.yaml")
def export_settings(request: Request) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, "wildlife-settings.yaml")}
    return HttpResponse(settings_file.export(), "application/yaml; charset=utf-8", headers=headers)


@page("system/import/", "Import settings")
def import_settings_page(request: Request) -> Context | HttpResponse:
    """First shows what would change, and applies it when the same text comes back and changes the same."""
    if request.method != "POST":
        return {}
    text, is_applying = request.POST.get("text", ""), "apply" in request.POST
    agreed = request.POST.get("shown", "") if is_applying else ""
    try:
        text = as_text(file.read()) if (file := request.FILES.get("file")) else text
        changes = settings_file.load(text, agreed=agreed)
    except forms.ValidationError as error:
        return {"text": text, "problems": error.messages}
    if (shown := settings_file.digest(changes)) != agreed:
        return {"text": text, "changes": changes, "shown": shown, "is_shown_again": is_applying}
    log(request, "Settings", f"Imported: {'; '.join(map(str, changes))}")
    advice = "To apply them to old clips, select those in the library, and choose “Run again”."
    messages.success(request, f"Changes made: {len(changes)}. {advice}")
    return redirect("admin:clips_sitetuning_changelist")


@page("system/fresh-start/", "Fresh start", is_superuser)
def fresh_start_page(request: Request) -> Context | HttpResponse:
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
    return {"phrases": PHRASES, "counts": counts}


@route(r"^flower/(?P<path>.*)$")
@csrf_exempt  # Flower runs read-only, and its task list is fetched with a POST
@require_http_methods(["GET", "POST"])
def flower(request: Request, path: str) -> HttpResponse:
    if request.method == "POST" and path != "tasks/datatable":
        return HttpResponse("Flower is read-only here.", "text/plain", status=405)
    if workers.started_here():  # otherwise Flower would have no broker
        FLOWER.use()
    url = f"http://flower{request.get_full_path()}"
    sent = {name: request.headers[name] for name in ("Content-Type", "Accept") if request.headers.get(name)}
    try:
        transport = httpx.HTTPTransport(uds=str(home.socket_of("flower")), verify=False)
        with httpx.Client(transport=transport, trust_env=False) as client:
            answer = client.request(request.method or "GET", url, content=request.body, headers=sent)
    except httpx.TransportError:
        return HttpResponse(NO_FLOWER, "text/plain; charset=utf-8", status=503)
    headers = {name: answer.headers[name] for name in ("Content-Type", "Location") if name in answer.headers}
    return HttpResponse(answer.content, status=answer.status_code, headers=headers)
