import functools
import hashlib
import http.server
import json
import os
import subprocess
import sys
import threading
from dataclasses import replace

import cv2
import numpy as np
import pytest

from clips.editing.findings import Subject
from clips.errors import ModelUnavailable
from clips.inference import cache, catalogue, choice, samples
from clips.inference.backends import decoding, detr, network, yolo
from clips.inference.backends.imagenet import TAXA
from clips.inference.catalogue import Kind, ModelSpec, Weights
from clips.inference.download import fetch
from clips.inference.protocols import Candidate
from clips.models import ChosenModel
from species.taxonomy.tree import shipped

WEIGHTS = b"some weights"


@pytest.fixture
def served(tmp_path, settings):
    settings.DOWNLOADS = "all"
    (tmp_path / "site").mkdir()
    (tmp_path / "site/model.bin").write_bytes(WEIGHTS)
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/model.bin"
        yield Weights("model.bin", f"sha256:{hashlib.sha256(WEIGHTS).hexdigest()}", url=url)
        server.shutdown()


def test_a_download_is_checked_against_its_hash(served, tmp_path):
    fetch(catalogue.YAMNET, served, tmp_path)
    assert (tmp_path / "model.bin").read_bytes() == WEIGHTS
    with pytest.raises(ModelUnavailable, match="hash"):
        fetch(catalogue.YAMNET, replace(served, checksum="md5:00"), tmp_path)
    assert not (tmp_path / "model.bin").exists()
    with pytest.raises(ModelUnavailable, match="could not be downloaded"):
        fetch(catalogue.YAMNET, replace(served, url=served.url + ".gone"), tmp_path)


def test_on_a_closed_network_only_the_users_folder_is_tried(served, tmp_path, settings):
    settings.DOWNLOADS = "hub"
    with pytest.raises(ModelUnavailable, match="WILDLIFE_DOWNLOADS=hub"):
        fetch(catalogue.YAMNET, served, tmp_path)
    settings.MODELS_DIR = tmp_path / "site"
    fetch(catalogue.YAMNET, served, tmp_path)
    assert (tmp_path / "model.bin").read_bytes() == WEIGHTS


def test_a_model_that_fails_its_trial_is_not_accepted(area):
    blind = ModelSpec("blind", Kind.DETECTOR, "Blind", "tests.support.fakes.Detector", "none", ())
    with pytest.raises(ModelUnavailable, match="did not find a"):
        cache.prepare(blind)
    assert not cache.is_prepared(blind)


def test_a_stand_in_is_announced_and_stays_until_the_user_retries(area, monkeypatch):
    ChosenModel.objects.all().delete()
    reachable, said = {catalogue.VIT.name}, []

    def prepare(spec):
        if spec.name not in reachable:
            raise ModelUnavailable("it is out of reach")

    monkeypatch.setattr(cache, "prepare", prepare)
    choice.choose(Kind.SIGHT, said.append)
    assert "BioCLIP 2 is not available: it is out of reach." in said
    reachable.add(catalogue.BIOCLIP.name)
    choice.choose(Kind.SIGHT, said.append)
    assert choice.chosen(Kind.SIGHT) == catalogue.VIT
    choice.choose(Kind.SIGHT, said.append, retry=True)
    assert choice.chosen(Kind.SIGHT) == catalogue.BIOCLIP

    reachable.remove(catalogue.BIOCLIP.name)
    with pytest.raises(ModelUnavailable):
        choice.choose(Kind.SIGHT, said.append, retry=True)
    assert choice.chosen(Kind.SIGHT) == catalogue.BIOCLIP


@pytest.mark.parametrize("names", [["animal", "person", "vehicle"], ["0", "1", "2"]])
def test_megadetectors_network_calls_people_class_one(names):
    classes = decoding.classes_by_subject(names)
    (found,) = decoding.to_detections(np.full((1, 4), 0.5), np.array([[0, 0.2, 0]]), classes, {})
    assert (found.subject, found.confidence) == (Subject.PERSON, 0.2)


def test_an_animals_box_never_suppresses_a_persons():
    classes = decoding.classes_by_subject(["deer", "Human", "fox"])
    scores = np.array([[0.9, 0, 0], [0, 0, 0.8], [0, 0.16, 0]])
    found = decoding.to_detections(np.full((3, 4), 0.5), scores, classes, {})
    assert [(one.subject, one.confidence) for one in found] == [(Subject.ANIMAL, 0.9), (Subject.PERSON, 0.16)]


def test_a_detector_that_cannot_see_people_is_refused():
    with pytest.raises(ModelUnavailable, match="no class for people"):
        decoding.classes_by_subject(["bird", "squirrel"])
    with pytest.raises(ModelUnavailable, match="not numbers"):
        decoding.to_detections(
            np.ones((1, 4)), np.full((1, 3), np.nan), decoding.classes_by_subject("012"), {}
        )


def test_every_imagenet_taxon_is_in_the_tree():
    assert set(TAXA) <= set(shipped())


@pytest.mark.slow
def test_the_torch_path_agrees_with_onnx(real_model):
    """CUDA runs this path, in FP16."""
    real_model(catalogue.DETR.name)
    folder, images = cache.folder_of(catalogue.DETR), [cv2.resize(samples.person(), (320, 256))]
    by_torch = network.TorchNetwork(detr.torch_module(folder), "cpu", half_precision=False).run(
        images, size := images[0].shape[1::-1]
    )
    for one, other in zip(
        by_torch, network.OnnxNetwork(folder / network.ONNX_FILE).run(images, size), strict=True
    ):
        assert one == pytest.approx(other, abs=2e-3)


def test_bioclips_loader_on_a_small_random_model(tmp_path):
    import open_clip
    from safetensors.torch import save_file

    from clips.inference.backends.bioclip import BioClip

    tower = {"layers": 1, "width": 64}
    shape = {
        "embed_dim": 16,
        "vision_cfg": tower | {"image_size": 32, "patch_size": 16},
        "text_cfg": tower | {"heads": 1},
    }
    (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": shape, "preprocess_cfg": {}}))
    save_file(open_clip.CLIP(**shape).state_dict(), tmp_path / "open_clip_model.safetensors")
    candidates = [Candidate("Red Fox", "Vulpes vulpes"), Candidate("Bird")]
    first, second = (
        BioClip(catalogue.BIOCLIP, tmp_path).classify([samples.cat()], candidates)[0] for _ in range(2)
    )
    assert first.embedding.shape == (16,)
    assert first.scores == second.scores  # the saved weights are used, not fresh random ones
    assert set(first.scores) == {"Red Fox", "Bird"}
    assert 0 < sum(first.scores.values()) < 0.9  # the rest went to "not an animal"


@pytest.mark.long
def test_a_real_yolov5_checkpoint_is_converted_and_finds_a_person(shared, tmp_path, settings):
    spec = catalogue.own_detector(shared / "models/yolov5n.pt")
    settings.MODEL_CACHE.mkdir(parents=True, exist_ok=True)
    cache.prepare(spec, again=True)
    detector = cache.load(spec)
    picture = np.full((360, 640, 3), 114, np.uint8)
    picture[:, 280:] = cv2.resize(samples.person(), (360, 360))
    person = max(
        (one for one in detector.detect([picture])[0] if one.subject == Subject.PERSON),
        key=lambda one: one.confidence,
    )
    assert person.box.centre == pytest.approx((0.66, 0.5), abs=0.1)
    assert not detector.trained_on_camera_traps

    folder, images = cache.folder_of(spec), [picture[:352]] * 3
    by_torch = network.TorchNetwork(yolo.torch_module(folder), "cpu", half_precision=False).run(
        images, size := images[0].shape[1::-1]
    )
    for one, other in zip(
        by_torch, network.OnnxNetwork(folder / network.ONNX_FILE).run(images, size), strict=True
    ):
        assert np.abs(one - other).max() < 0.01


RANDOM_V5A = """
import sys, torch, yaml, yolov5
from pathlib import Path
from yolov5.models.yolo import Model
shape = yaml.safe_load((Path(yolov5.__file__).parent / "models/hub/yolov5n6.yaml").read_text())
model = Model(shape, nc=3)
model.names = ["animal", "person", "vehicle"]
torch.save({"model": model.half(), "ema": None, "extra": EXTRA}, sys.argv[1])
"""


@pytest.mark.long
def test_a_checkpoint_with_v5as_four_heads_is_converted_and_a_booby_trapped_one_is_not(tmp_path, settings):
    settings.MODEL_CACHE.mkdir(parents=True, exist_ok=True)
    environment = yolo.converter_environment(settings.MODEL_CACHE)
    (tmp_path / "yolov5-7.0.14").symlink_to(settings.MODEL_CACHE / "yolov5-7.0.14")

    def convert(name, extra):
        (tmp_path / name).mkdir()
        checkpoint = tmp_path / name / "model.pt"
        code = RANDOM_V5A.replace("EXTRA", extra)
        subprocess.run([sys.executable, "-c", code, checkpoint], env=os.environ | environment, check=True)
        spec = catalogue.own_detector(checkpoint)
        yolo.Yolo.convert(spec, checkpoint.parent)
        return yolo.Yolo(spec, checkpoint.parent)

    detector = convert("plain", "None")
    assert detector.trained_on_camera_traps
    assert detector.input_size((1920, 1080)) == (1280, 720)
    assert len(detector.detect([np.zeros((720, 1280, 3), np.uint8)] * 2)) == 2
    with pytest.raises(ModelUnavailable, match="more than YOLOv5 layers"):
        convert("trapped", "print")
