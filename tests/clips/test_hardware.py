"""The choice between the GPU and software, and what is asked of each. None of this needs a GPU."""

import os
import shutil
from contextlib import ExitStack
from dataclasses import replace

import av
import numpy as np
import pytest

from clips.errors import Outage
from clips.inference.backends import network
from clips.media import frames, hardware, runner
from clips.media.probe import probe
from clips.models import StageRun
from clips.models.stages import Stage
from clips.pipeline.runner import perform
from tests.support.footage import ANIMAL, PERSON, frames_of, scene, shows
from wildlife_site.ops.tasks import STAGES

# An ffmpeg that notes its command lines, and encodes in software what it is asked to give to NVENC.
FFMPEG = """#!/bin/bash
echo "$*" >>{folder}/commands
[[ $* == *h264_nvenc* && -e {folder}/broken ]] && exit 1
line=$*
line=${{line//h264_nvenc/libx264}} line=${{line//-preset p5/-preset ultrafast}}
line=${{line//-rc vbr/}} line=${{line//-cq /-crf }}
set -f
exec {real} $line
"""


@pytest.fixture
def nvidia(area, tmp_path, monkeypatch, settings):
    folder = settings.MACHINE_LOCKS = tmp_path / "nvidia"
    folder.mkdir()
    (folder / "ffmpeg").write_text(FFMPEG.format(folder=folder, real=shutil.which("ffmpeg")))
    (folder / "ffmpeg").chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(hardware, "has_nvidia_driver", lambda: True)
    monkeypatch.setattr(av, "codecs_available", set())
    return folder


def chosen():
    with hardware.h264_encoder((1920, 1080)) as codec:
        return codec["vcodec"]


def test_nvenc_is_taken_after_a_trial_and_within_the_machines_limit(nvidia):
    with ExitStack() as jobs:
        taken = [jobs.enter_context(hardware.h264_encoder((1920, 1080)))["vcodec"] for _ in range(4)]
    assert taken == ["h264_nvenc"] * 3 + ["libx264"]
    assert chosen() == "h264_nvenc"
    trial = (nvidia / "commands").read_text().splitlines()[0]
    assert "size=1920x1080" in trial
    assert "-b:v 0 -cq 22 -pix_fmt yuv420p -preset p5 -profile:v high -rc vbr -vcodec h264_nvenc" in trial

    (nvidia / "broken").touch()
    assert chosen() == "libx264"


def test_after_a_job_has_failed_on_nvenc_the_next_takes_libx264(nvidia):
    with pytest.raises(runner.FfmpegError), hardware.h264_encoder((1920, 1080)):
        raise runner.FfmpegError
    assert chosen() == "libx264"


def test_without_a_driver_nothing_is_tried(nvidia, monkeypatch):
    monkeypatch.setattr(hardware, "has_nvidia_driver", lambda: False)
    assert (chosen(), (nvidia / "commands").exists()) == ("libx264", False)


def test_a_clip_that_loses_nvenc_halfway_is_encoded_again_in_software(nvidia, driver, tmp_path, settings):
    clip = driver.take(scene(tmp_path / "a.mp4", 5, (ANIMAL, 0, 5)))
    driver.drain(skip=[Stage.RENDER])
    settings.SLICE_S, render = 0, StageRun.objects.get(stage=Stage.RENDER)
    perform(render.pk, STAGES[Stage.RENDER])
    assert StageRun.objects.get(pk=render.pk).device == "h264_nvenc"
    (nvidia / "broken").touch()
    driver.drain()
    assert (StageRun.objects.get(pk=render.pk).device, len(frames_of(driver.report(clip.pk)["video"]))) == (
        "libx264",
        50,
    )


@pytest.mark.parametrize(
    ("codec", "width", "decoder"),
    [
        ("h264", 4096, "h264_cuvid"),
        ("h264", 5120, ""),
        ("hevc", 8192, "hevc_cuvid"),
        ("mjpeg", 1920, ""),
        ("h264", 1280, ""),
    ],
)
def test_which_footage_nvdec_takes(nvidia, tmp_path, monkeypatch, codec, width, decoder):
    media = replace(probe(scene(tmp_path / "a.mp4", 1)), codec=codec, stored_size=(width, 720))
    assert hardware.gpu_decoder(media) == ""  # this build of PyAV has none
    monkeypatch.setattr(av, "codecs_available", {"h264_cuvid", "hevc_cuvid"})
    assert hardware.gpu_decoder(media) == decoder


@pytest.mark.parametrize(
    ("decoder", "device"), [("h264", "a fake, NVDEC"), ("hevc", "a fake")], ids=["works", "fails"]
)
def test_another_decoder_surveys_but_the_renders_own_searches(driver, tmp_path, monkeypatch, decoder, device):
    monkeypatch.setattr(hardware, "gpu_decoder", lambda media: decoder)
    report = driver.process(scene(tmp_path / "a.mp4", 12, (ANIMAL, 0, 12), (PERSON, 10, 12)))
    assert (report["kept"], StageRun.objects.get(stage=Stage.GATE).device) == ([[0, 6]], device)
    assert not shows(frames_of(report["video"]), PERSON).any()


def test_software_carries_on_where_the_gpu_stops(tmp_path, monkeypatch):
    path, decode = scene(tmp_path / "a.mp4", 4), frames._decode

    def failing(path, info, decoder, **options):
        for frame in decode(path, info, decoder, **options):
            if decoder and frame.span.start > 2:
                raise av.FFmpegError(5, "The GPU has fallen off the bus.")
            yield frame

    monkeypatch.setattr(frames, "_decode", failing)
    read = [
        (frame.span.start, frame.decoder) for frame in frames.read_frames_on_gpu(path, probe(path), 0, "h264")
    ]
    assert read == [(n / 10, "h264" if n < 20 else "") for n in range(40)]


def test_the_gpu_resizes_and_pads_and_halves_its_batch_when_memory_runs_out():
    import torch

    class Greedy(torch.nn.Module):
        room, shapes = 3, []

        def forward(self, images):
            if len(images) > self.room:
                raise torch.OutOfMemoryError
            self.shapes.append(tuple(images.shape))
            return (images[:, 0, 0, 0] * 255, images[:, 0, -1, -1] * 255)

    gpu = network.TorchNetwork(module := Greedy(), "cpu", half_precision=False)
    images = [np.full((90, 160, 3), level, np.uint8) for level in range(8)]
    levels, padding = gpu.run(images, (64, 36), padded=(64, 64))
    assert (levels.round().tolist(), set(padding.round())) == (list(range(8)), {network.PADDING_GREY})
    assert (gpu.batch_size, module.shapes) == (2, [(2, 3, 64, 64)] * 4)

    module.room = 0
    with pytest.raises(Outage, match="no memory free"):
        gpu.run(images, (64, 36))


@pytest.mark.parametrize(("has_cuda", "device"), [(True, "CUDA, FP16"), (False, "CPU, int8")])
def test_cuda_is_chosen_where_it_works(tmp_path, monkeypatch, has_cuda, device):
    class Module:
        def to(self, device):
            return self

    (tmp_path / network.INT8_FILE).touch()
    monkeypatch.setattr(network, "has_cuda", lambda: has_cuda)
    monkeypatch.setattr(network, "onnx_session", lambda path: None)
    assert network.best_network(tmp_path, lambda folder: Module()).device == device


def test_half_precision_is_given_up_when_it_overflows():
    import torch

    class Overflowing(torch.nn.Module):
        def forward(self, images):
            return (torch.nn.functional.linear(images[:, :, 0, 0] * 60000, torch.ones(1, 3)),)

    gpu = network.TorchNetwork(Overflowing(), "cpu", half_precision=True)
    (result,) = gpu.run([np.full((4, 4, 3), 255, np.uint8)], (4, 4))
    assert (result.tolist(), gpu.device) == ([[180000]], "CPU, FP32")
