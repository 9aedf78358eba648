"""The user's own ambience. It gets published, so it is listened to like any clip's sound."""

import json
import logging
from pathlib import Path
from statistics import median

from django.conf import settings

from clips.audio import fresh_noise
from clips.audio.listening import listen_to
from clips.editing import sounds, spans
from clips.editing.findings import Listening
from clips.editing.soundtrack import SHORTEST_DONOR_S, Filler
from clips.editing.tuning import Tuning
from clips.errors import BadFootage
from clips.fingerprints import fingerprint
from clips.inference.catalogue import Kind
from clips.inference.choice import chosen, model_for
from clips.json_values import from_json, to_json
from clips.media.pcm import decode_recording
from clips.storage import store

logger = logging.getLogger(__name__)

SUFFIXES = {".wav", ".flac", ".ogg", ".opus", ".mp3", ".m4a", ".aac", ".aif", ".aiff"}
USED_OF_EACH_S = 300
# Raise this when every listener hears more, so that each file is listened to again.
LISTENING_VERSION = 2


def screened_fillers(tuning: Tuning, scratch: Path) -> list[Filler]:
    fillers = []
    for path in _recordings():
        try:
            key, listening = _listened(path, scratch)
        except (BadFootage, PermissionError) as error:
            logger.warning("The filler %r is not used. %s", path.name, error)
            continue
        clean = spans.subtract(listening.audible, sounds.unwanted(listening, tuning, wary=True))
        if clean := [span for span in clean if span.length >= SHORTEST_DONOR_S]:
            fillers.append(Filler(key, clean, median(listening.loudness_db)))
    return fillers


def signature() -> str:
    """It changes when a recording or the listener does, and is empty if there are no recordings."""
    facts = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in _recordings()]
    if not (facts and (listener := chosen(Kind.SOUND))):
        return ""
    return fingerprint([*facts, listener.edition])[:16]


def _recordings() -> list[Path]:
    visible = sorted(settings.FILLER_DIR.rglob("[!.]*"))
    return [path for path in visible if path.suffix.lower() in SUFFIXES and path.is_file()]


def _listened(path: Path, scratch: Path) -> tuple[str, Listening]:
    """Checks a file once for each model. The decoded sound is stored, so what plays is what was checked."""
    spec, listener = model_for(Kind.SOUND)
    facts = (path.name, path.stat().st_size, path.stat().st_mtime_ns, spec.edition, LISTENING_VERSION)
    stem = f"filler/{fingerprint(facts)}"
    if not store.exists(f"{stem}.json"):
        pcm = decode_recording(path, scratch / "filler.pcm", USED_OF_EACH_S)
        listening = listen_to(pcm, listener)
        fresh_noise.renew(pcm, sounds.under_steady_noise(listening), sounds.under_low_noise_only(listening))
        (scratch / "filler.json").write_text(json.dumps(to_json(listening)))
        store.put(f"{stem}.pcm", pcm.path)
        store.put(f"{stem}.json", scratch / "filler.json")
    return f"{stem}.pcm", from_json(Listening, json.loads(store.read(f"{stem}.json")))
