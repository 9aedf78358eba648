"""The user's own standby video. It gets published, so it is checked like any clip."""

import hashlib
import shutil
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from django.conf import settings

from clips.audio import mixer
from clips.audio.listening import listen_to
from clips.editing import people, sounds, spans
from clips.editing.edit_list import CLIP
from clips.editing.soundtrack import Replacer
from clips.editing.spans import Span
from clips.errors import BadFootage, ModelUnavailable, Outage
from clips.findings import Scan
from clips.gate import crops
from clips.gate.checker import Checker
from clips.gate.search import Search
from clips.gate.tracks import joined_and_tracked
from clips.inference.catalogue import Kind
from clips.inference.choice import model_for
from clips.media import encoding
from clips.media.pcm import decode_sound
from clips.media.probe import probe
from clips.media.runner import FfmpegError
from clips.models import SiteTuning
from clips.storage import store
from clips.storage.scratch import scratch_folder
from clips.tuning import Tuning
from clips.work import MAX_ATTEMPTS
from species.taxonomy import REGIONS, Checklist, species_of
from species.tracks import Look, Tracks, worth_a_look
from species.visits import conclude
from streaming.models import Channel

LONGEST_S = 120


def path_of(standby_video: str) -> Path:
    return settings.HOME / Path(standby_video).expanduser()


def hand_over() -> None:
    """On the console's machine, where the file is: put it where the machine with the models can read it."""
    channel = Channel.load()
    if (signature := _signature(channel)) == channel.standby_offered:
        return
    store.delete_starting("standby/offered-")
    with scratch_folder() as scratch, suppress(FileNotFoundError, PermissionError, IsADirectoryError):
        if signature:
            copy = shutil.copyfile(path_of(channel.standby_video), scratch / "original")
            store.put(_offered_key(signature), Path(copy))
    Channel.change(standby_offered=signature)


def needs_check() -> bool:
    channel = Channel.load()
    return channel.standby_checked != channel.standby_offered or channel.standby_tries_left > 0


def check() -> None:
    channel = Channel.load()
    signature = channel.standby_offered
    tries = channel.standby_tries_left if channel.standby_checked == signature else MAX_ATTEMPTS
    if not tries:
        return
    # Counted first, so that a video that kills its worker is not tried for ever.
    note = "It has not yet been checked for people." * bool(signature)
    Channel.change(standby_checked=signature, standby_tries_left=tries - 1, standby_key="", standby_note=note)
    key = f"standby/own-{signature[:16]}.mp4" * bool(signature)
    try:
        store.delete_starting("standby/own-")
        if key:
            _publish(_offered_key(signature), key)
    except Outage:
        Channel.change(standby_tries_left=tries)
    except (BadFootage, FfmpegError, ModelUnavailable, OSError) as error:
        Channel.change(standby_tries_left=0, standby_note=f"It is not used. {error}")
    else:
        Channel.change(standby_tries_left=0, standby_key=key, standby_note="")


def _offered_key(signature: str) -> str:
    return f"standby/offered-{signature[:16]}"


def _signature(channel: Channel) -> str:
    facts: list[object] = [channel.standby_video]
    with suppress(OSError):
        status = path_of(channel.standby_video).stat()
        facts += [status.st_size, status.st_mtime_ns]
    return hashlib.sha256(ascii(facts).encode()).hexdigest() if channel.standby_video else ""


def _publish(offered_key: str, key: str) -> None:
    if not store.exists(offered_key):
        raise BadFootage("The file is missing, or cannot be read.")
    # Music is welcome here; voices are not.
    tuning = SiteTuning.tuning().overridden({"unwanted_sounds": (), "cut_moving_vehicles": False})
    with scratch_folder() as scratch, store.local_copy(offered_key) as original:
        media = probe(original)
        checker = Checker(media, model_for(Kind.DETECTOR)[1])
        window = Span(0, min(media.duration_s, LONGEST_S + tuning.person_buffer_s))
        Search(checker, Scan(), tuning.checks_per_second).run(original, [window], lambda source_s: False)
        checker.scan.crops = checker.crops.save(scratch / "crops.zip")
        scan = joined_and_tracked([checker.scan])
        if seen := people.seen(scan, tuning):
            raise BadFootage(f"It shows a person at {seen[0].start:.0f} s.")
        if tuning.hold_apes and _may_show_ape(scan, tuning, scratch / "crops.zip"):
            raise BadFootage("It seems to show an ape, which may be a person.")
        whole = spans.clip_to(Span(0, LONGEST_S), scan.examined)[:1]
        if spans.total(whole) < 1:
            raise BadFootage("Less than a second of it can be decoded.")

        encoding.encode_picture(original, media, whole, tuning.max_width, scratch / "picture.mp4")

        pcm = decode_sound(original, replace(media, duration_s=whole[0].end), scratch / "original.pcm")
        listening = listen_to(pcm, model_for(Kind.SOUND)[1])
        clean = spans.subtract(
            listening.audible, sounds.unwanted(listening, tuning, wary=sounds.has_voice(listening))
        )
        pieces = Replacer(listening, clean, clean, (), tuning).soundtrack(whole)
        sound = mixer.mix(pieces, {CLIP: pcm}, tuning.crossfade_ms / 1000, scratch / "mixed.pcm")
        encoding.join([scratch / "picture.mp4"], sound, scratch / "standby.mp4")
        store.put(key, scratch / "standby.mp4")


def _may_show_ape(scan: Scan, tuning: Tuning, archive: Path) -> bool:
    checklist = Checklist(species_of(REGIONS), is_local=False)
    candidates, looks = checklist.candidates(), []
    for crop in worth_a_look(scan.crops):
        (impression,) = model_for(Kind.SIGHT)[1].classify([crops.load(archive, crop.name)], candidates)
        looks.append(Look.at(crop, impression))
    seen, _ = conclude(Tracks(scan, tuning.animal_confidence), looks, checklist, tuning.sight_confidence)
    return bool(seen.unexpected_apes)
