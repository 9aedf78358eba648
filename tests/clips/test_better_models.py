"""A home that began with weaker models, or without its GPU, does not stay so unnoticed."""

import functools
import hashlib
import http.server
import sys
import threading
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from django.urls import reverse
from django.utils import timezone

from clips.audio import filler
from clips.editing.findings import Sound, SoundEvent
from clips.editing.spans import Span
from clips.errors import ModelUnavailable
from clips.inference import cache, catalogue, choice
from clips.inference.backends import cuda
from clips.inference.catalogue import DETR, MEGADETECTOR_SORREL, MEGADETECTOR_V5A, Kind, Weights
from clips.models import Clip, Evidence, Rerun
from clips.models.stages import Stage
from clips.pipeline import dispatch
from clips.upgrade import better_models
from streaming.models import Channel
from streaming.standby import own_video
from tests.support import fakes
from tests.support.console import catch_up
from tests.support.driver import run_jobs
from tests.support.footage import ANIMAL, VOICE_HZ, noise_with, scene
from wildlife_site.console import alerts
from wildlife_site.ops.doctor import machine


@pytest.fixture
def follow_up(area):
    """Does the hourly round, with this process as the workers."""

    def an_hour_later():
        better_models.follow_up()
        run_jobs()
        better_models.ListeningAgain().step()

    return an_hour_later


def use_listener(**changes):
    spec = replace(choice.chosen(Kind.SOUND), **changes)
    cache.folder_of(spec).mkdir(exist_ok=True)
    cache.accept(spec)
    choice.use(spec)


@pytest.fixture
def site(area, tmp_path, settings, monkeypatch):
    """A home with the sound stand-in, and a server that does not have YAMNet yet."""
    settings.DOWNLOADS, asked = "all", []

    class Handler(http.server.SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    use_listener(stand_in=True)
    monkeypatch.setattr(cache, "try_out", lambda spec: None)
    with http.server.HTTPServer(("127.0.0.1", 0), functools.partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/yamnet.tflite"
        weights = Weights("yamnet.tflite", f"sha256:{hashlib.sha256(b'weights').hexdigest()}", url=url)
        monkeypatch.setattr(catalogue, "YAMNET", replace(catalogue.YAMNET, files=(weights,)))
        monkeypatch.setattr(catalogue, "BIRDNET_LISTENER", choice.chosen(Kind.SOUND))
        yield SimpleNamespace(asked=asked, offer=lambda: (tmp_path / weights.name).write_bytes(b"weights"))
        server.shutdown()


def test_yamnet_is_tried_for_hourly_until_it_arrives(site, follow_up):
    better_models.follow_up()
    follow_up()
    assert (choice.chosen(Kind.SOUND).stand_in, len(site.asked)) == (True, 1)
    (warning,) = alerts.of_models()
    assert ("Voices" in warning.text, "animals" in warning.text) == (True, False)
    site.offer()
    follow_up()
    follow_up()
    assert (choice.chosen(Kind.SOUND).name, len(site.asked)) == ("yamnet+silero", 2)
    assert not list(alerts.of_models())


def test_on_a_closed_network_yamnet_is_not_asked_for(site, follow_up, settings):
    settings.DOWNLOADS = "hub"
    site.offer()
    follow_up()
    assert (choice.chosen(Kind.SOUND).stand_in, site.asked) == (True, [])


@pytest.mark.parametrize("change", [{"revision": 1}, {"name": "better"}])
def test_a_better_listener_checks_published_clips_again_once(
    driver, follow_up, tmp_path, monkeypatch, change
):
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4), sound=noise_with(4)))
    Evidence.objects.filter(kind="ListenedBy").delete()  # as version 0.2 left it
    follow_up()
    assert not Rerun.objects.exists()

    use_listener(**change)
    heard = [SoundEvent(Sound.VOICE, Span(0, 1), 0.4), SoundEvent(Sound.LOW_NOISE, Span(0, 4), 1)]
    monkeypatch.setattr(fakes.Listener, "listen", lambda self, sound: heard)
    Clip.objects.update(original_deleted_at=timezone.now())
    follow_up()
    assert not Rerun.objects.exists()

    Clip.objects.update(original_deleted_at=None)
    follow_up()
    catch_up(driver)
    follow_up()
    clip = Clip.objects.get()
    assert (clip.status, clip.revision, Rerun.objects.exists()) == ("ready", 2, False)
    assert (clip.edit_list.replaced, clip.edit_list.low_noise) == ([(0, 2)], [(2, 4)])


def test_a_new_listener_brings_back_no_sound_until_an_operator_asks(driver, follow_up, tmp_path, monkeypatch):
    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4), sound=noise_with(4, (VOICE_HZ, 0, 1))))
    use_listener(name="deaf-to-that-voice")
    monkeypatch.setattr(fakes.Listener, "listen", lambda self, sound: [])
    follow_up()
    catch_up(driver)
    clip = Clip.objects.get()
    assert (clip.run, clip.revision, clip.edit_list.replaced) == (2, 1, [(0, 2)])
    dispatch.retrigger(clip, Stage.SOUND)
    driver.drain()
    assert Clip.objects.get().edit_list.replaced == []


def test_a_better_listener_checks_the_ambience_and_the_standby_video_again(area, settings):
    (settings.FILLER_DIR / "brook.wav").touch()
    channel = Channel(standby_video="pond.mp4")
    ambience, standby = filler.signature(), own_video._signature(channel)
    use_listener(revision=1)
    assert (filler.signature() == ambience, own_video._signature(channel) == standby) == (False, False)


@pytest.fixture
def install_gpu(monkeypatch):
    """Stands in for torch and for NVIDIA's driver."""

    def install(driver="580.82.07", build="13.0", starts=True, error=None):
        torch = Mock(OutOfMemoryError=MemoryError, version=SimpleNamespace(cuda=build))
        torch.cuda.is_available.return_value = starts
        torch.nn.functional.conv2d.return_value.item = Mock(return_value=9, side_effect=error)
        monkeypatch.setitem(sys.modules, "torch", torch)
        monkeypatch.setattr(cuda, "has_nvidia_driver", lambda: True)
        monkeypatch.setattr(cuda.pynvml, "nvmlInit", lambda: None)
        monkeypatch.setattr(cuda.pynvml, "nvmlSystemGetDriverVersion", lambda: driver)
        cuda.problem.cache_clear()

    yield install
    cuda.problem.cache_clear()


@pytest.mark.parametrize(
    ("gpu", "words"),
    [
        ({"driver": "550.163.01", "starts": False}, "is version 550, and the installed torch needs 580"),
        ({"driver": "550.163.01", "build": "12.6", "starts": False}, "could not be started"),
        ({"build": None, "starts": False}, "built for processors only"),
        ({"error": RuntimeError("no kernel image")}, "may be too old"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_reported_with_its_cause(
    install_gpu, follow_up, operator, monkeypatch, gpu, words
):
    install_gpu(**gpu)
    monkeypatch.setattr(machine.hardware, "has_nvidia_driver", lambda: True)
    follow_up()
    choice.choose(Kind.DETECTOR, say := Mock())
    assert not cuda.has_cuda()
    assert [alert.url for alert in alerts.of_models()] == [reverse("system")]
    for text in (operator.get(reverse("system")).text, next(machine.gpu()).remedy, say.call_args.args[0]):
        assert words in text


@pytest.mark.slow
def test_the_trial_convolution_works_in_the_real_torch():
    assert cuda.error_in_convolving_on("cpu") == ""


@pytest.mark.parametrize(
    ("reachable", "supplied", "expected"),
    [
        ([MEGADETECTOR_V5A], [], MEGADETECTOR_V5A),
        ([DETR], [], MEGADETECTOR_SORREL),
        ([MEGADETECTOR_V5A], [MEGADETECTOR_SORREL, MEGADETECTOR_V5A], MEGADETECTOR_V5A),
    ],
)
def test_once_the_gpu_works_the_larger_detector_is_offered(
    install_gpu, follow_up, monkeypatch, settings, tmp_path, reachable, supplied, expected
):
    def prepare(spec):
        if spec not in (MEGADETECTOR_SORREL, *reachable):
            raise ModelUnavailable("it is out of reach")

    monkeypatch.setattr(cache, "prepare", prepare)
    settings.MODELS_DIR = tmp_path
    for spec in supplied:
        (tmp_path / spec.files[0].name).touch()
    choice.use(MEGADETECTOR_SORREL)
    install_gpu(driver="550.163.01", starts=False)
    follow_up()
    assert choice.stand_ins() == []

    install_gpu()
    follow_up()
    assert choice.stand_ins() == [MEGADETECTOR_SORREL.title]
    choice.choose(Kind.DETECTOR, print, retry=True)
    choice.choose(Kind.DETECTOR, print)  # the next start
    assert choice.chosen(Kind.DETECTOR) == expected


def test_a_detector_that_the_user_named_is_not_called_weak(install_gpu, follow_up, settings):
    settings.DETECTOR = MEGADETECTOR_SORREL.name
    choice.use(MEGADETECTOR_SORREL)
    install_gpu()
    follow_up()
    assert choice.stand_ins() == []
