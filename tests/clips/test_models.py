import functools
import hashlib
import http.server
import json
import threading
from dataclasses import replace
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from django.apps import apps
from django.db import connection

from clips.editing.boxes import WHOLE_FRAME
from clips.editing.findings import Detection, Subject
from clips.errors import ModelUnavailable
from clips.inference import cache, catalogue, choice, descriptions, samples, trials
from clips.inference.backends import decoding, detr, network, yolo
from clips.inference.backends.text_cache import TextCache
from clips.inference.catalogue import Kind, ModelSpec, Weights
from clips.inference.download import fetch
from clips.inference.protocols import Candidate
from clips.models import ChosenModel
from tests.support import checkpoints, fakes
from tests.support.footage import frames_of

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
    with pytest.raises(ModelUnavailable, match="did not find any"):
        cache.prepare(blind)
    assert not cache.is_prepared(blind)


def test_a_model_is_converted_if_the_release_had_not_and_a_repair_keeps_both_its_jobs(area, monkeypatch):
    monkeypatch.setattr(fakes.Sight, "convert", convert := Mock(), raising=False)
    monkeypatch.setattr(cache, "try_out", lambda spec: None)
    sight = choice.chosen(Kind.SIGHT)
    witness = replace(sight, kind=Kind.WITNESS)
    (cache.folder_of(sight) / cache.ACCEPTED).write_text("")  # as the release left it
    cache.prepare(witness)
    cache.prepare(sight)
    assert convert.call_count == 1
    cache.prepare(sight, again=True)
    assert (convert.call_count, cache.is_prepared(witness), cache.is_prepared(sight)) == (2, True, True)


def test_a_stand_in_is_announced_and_stays_until_the_user_retries(area, monkeypatch):
    ChosenModel.objects.all().delete()
    reachable, said = {catalogue.SIGLIP.name}, []

    def prepare(spec):
        if spec.name not in reachable:
            raise ModelUnavailable("it is out of reach")

    monkeypatch.setattr(cache, "prepare", prepare)
    choice.choose(Kind.SIGHT, said.append)
    assert "BioCLIP 2 is not available: it is out of reach." in said
    assert said.count("SpeciesNet is not available: it is out of reach.") == 1
    reachable.add(catalogue.BIOCLIP.name)
    choice.choose(Kind.SIGHT, said.append)
    assert choice.chosen(Kind.SIGHT) == catalogue.SIGLIP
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
    assert [(item.subject, item.confidence) for item in found] == [
        (Subject.ANIMAL, 0.9),
        (Subject.PERSON, 0.16),
    ]


def test_a_detector_that_cannot_see_people_is_refused():
    with pytest.raises(ModelUnavailable, match="no class for people"):
        decoding.classes_by_subject(["bird", "squirrel"])
    with pytest.raises(ModelUnavailable, match="not numbers"):
        decoding.to_detections(
            np.ones((1, 4)), np.full((1, 3), np.nan), decoding.classes_by_subject("012"), {}
        )


def test_a_detector_that_knows_only_small_whole_subjects_passes_its_trial():
    class CameraTrap(fakes.Detector):
        def detect(self, images):
            is_a_scene = images[0][..., 1].mean() > 1.3 * images[0][..., 0].mean()  # mostly grass
            return [[Detection(subject, 0.9, WHOLE_FRAME) for subject in Subject if is_a_scene]]

    trials.try_detector(CameraTrap())
    assert CameraTrap().detect([samples.cat()]) == CameraTrap().detect([samples.person()]) == [[]]


@pytest.mark.parametrize(("is_reachable", "expected"), [(True, "sorrel"), (False, "spruce")])
def test_spruce_stays_until_a_retry_brings_sorrel(area, monkeypatch, is_reachable, expected):
    def prepare(spec):
        if spec == catalogue.MEGADETECTOR_SORREL and not is_reachable:
            raise ModelUnavailable("it is out of reach")

    monkeypatch.setattr(cache, "prepare", prepare)
    choice.use(replace(catalogue.MEGADETECTOR_SPRUCE, superseded=False, thresholds={}))  # as it was stored
    choice.choose(Kind.DETECTOR, print)
    assert choice.chosen(Kind.DETECTOR) == catalogue.MEGADETECTOR_SPRUCE
    choice.choose(Kind.DETECTOR, print, retry=True)
    assert choice.chosen(Kind.DETECTOR).name == f"megadetector-{expected}"


def test_a_home_that_chose_vit_moves_to_siglip(area):
    choice.use(
        replace(catalogue.SIGLIP, name="vit-base-patch16-224", backend="clips.inference.backends.vit.Vit")
    )
    migration = import_module("clips.migrations.0010_second_witness")
    migration.replace_vit_with_siglip(apps, SimpleNamespace(connection=connection))
    assert choice.chosen(Kind.SIGHT) == catalogue.SIGLIP


def test_each_detector_has_its_own_thresholds():
    scores, classes = np.array([[0.2, 0, 0]]), decoding.classes_by_subject("012")
    confidences = [
        decoding.to_detections(np.full((1, 4), 0.5), scores, classes, spec.thresholds)[0].confidence
        for spec in (catalogue.MEGADETECTOR_V5A, catalogue.MEGADETECTOR_SPRUCE)
    ]
    assert confidences == [0.35, 0.2]


@pytest.mark.long
def test_the_torch_path_agrees_with_onnx(real_model):
    """CUDA runs this path, in FP16."""
    real_model(catalogue.DETR.name)
    folder, images = cache.folder_of(catalogue.DETR), [cv2.resize(samples.person(), (320, 256))]
    by_torch = network.TorchNetwork(detr.torch_module(folder), "cpu", half_precision=False).run(
        images, size := images[0].shape[1::-1]
    )
    for expected, other in zip(
        by_torch, network.OnnxNetwork(folder / network.ONNX_FILE).run(images, size), strict=True
    ):
        assert expected == pytest.approx(other, abs=2e-3)


@pytest.mark.long
def test_the_finder_sees_an_overexposed_animal_close_to_the_lens(shared, real_model):
    finder = real_model(catalogue.MEGADETECTOR_LITE.name)
    frames = frames_of(shared / "footage/video/fox-night.mp4", (640, 360))
    for found in finder.detect([frames[len(frames) * percent // 100] for percent in range(30, 80, 10)]):
        assert max(detection.confidence for detection in found) > 0.5


def test_siglip_2_needs_no_text_model_for_our_own_descriptions(tmp_path):
    """If this fails, run scripts/text_vectors.py."""
    folder = tmp_path / catalogue.SIGLIP_2.folder_name  # which holds no weights
    texts = [*descriptions.PEOPLE, *descriptions.ANIMALS, *descriptions.SCENERY, *descriptions.UNCLEAR]
    vectors = TextCache(catalogue.SIGLIP_2.backend, folder, descriptions.WITNESS_TEMPLATES).vectors_for(texts)
    assert vectors.shape == (len(texts), 768)


@pytest.mark.long
def test_the_shipped_vectors_are_what_siglip_2_gives(tmp_path):
    cache.prepare(spec := catalogue.WITNESS)
    for file in spec.files:
        (tmp_path / file.name).symlink_to(cache.folder_of(spec) / file.name)
    texts = [descriptions.PEOPLE[0], "a Red Fox"]
    afresh, shipped = (
        TextCache(spec.backend, folder, descriptions.NAMING_TEMPLATES).vectors_for(texts)
        for folder in (tmp_path, tmp_path / spec.folder_name)
    )
    assert shipped == pytest.approx(afresh, abs=0.001)


@pytest.mark.long
def test_bioclips_loader_on_a_small_random_model(tmp_path):
    import open_clip
    import torch
    from safetensors.torch import save_file

    from clips.inference.backends.bioclip import BioClip

    torch.manual_seed(0)
    tower = {"layers": 1, "width": 64}
    shape = {
        "embed_dim": 16,
        "vision_cfg": tower | {"image_size": 32, "patch_size": 16},
        "text_cfg": tower | {"heads": 1},
    }
    (tmp_path / "open_clip_config.json").write_text(json.dumps({"model_cfg": shape, "preprocess_cfg": {}}))
    save_file(
        (model := open_clip.CLIP(**shape).eval()).state_dict(), tmp_path / "open_clip_model.safetensors"
    )
    spec, cat = replace(catalogue.BIOCLIP, input_px=32), cv2.resize(samples.cat(), (32, 32))
    BioClip.convert(spec, tmp_path)
    candidates = [Candidate("Red Fox", "Vulpes vulpes"), Candidate("Bird")]
    (first,) = BioClip(spec, tmp_path).classify([cat], candidates)
    colours = (cat / 255 - open_clip.OPENAI_DATASET_MEAN) / open_clip.OPENAI_DATASET_STD
    own = model.encode_image(torch.tensor(colours).permute(2, 0, 1)[None].float(), normalize=True)
    assert first.embedding @ own[0].detach().numpy() > 0.99
    assert set(first.scores) == {"Red Fox", "Bird"}
    assert 0 < first.person < 0.9
    assert 0 < sum(first.scores.values()) < 0.999 - first.person  # the rest went to "not an animal"
    texts = ["a fox.", "a photo of a Vulpes vulpes with common name Red Fox."]
    encode, _ = BioClip.text_encoder(tmp_path)
    with torch.inference_mode():
        for some in (texts[:1], texts):
            assert torch.allclose(encode(some), model.encode_text(open_clip.tokenize(some)), atol=1e-5)
    (tmp_path / "open_clip_model.safetensors").unlink()  # so its prompts must come from the disk
    assert BioClip(spec, tmp_path).classify([cat], candidates)[0].scores == first.scores


@pytest.mark.long
def test_a_real_yolov5_checkpoint_is_converted_and_finds_a_person(shared, tmp_path, settings):
    spec = catalogue.own_detector(shared / "models/yolov5n.pt")
    settings.MODEL_CACHE.mkdir(parents=True, exist_ok=True)
    cache.prepare(spec, again=True)
    detector = cache.load(spec)
    picture = np.full((360, 640, 3), 114, np.uint8)
    picture[:, 280:] = cv2.resize(samples.person(), (360, 360))
    person = max(
        (detection for detection in detector.detect([picture])[0] if detection.subject == Subject.PERSON),
        key=lambda one: one.confidence,
    )
    assert person.box.centre == pytest.approx((0.66, 0.5), abs=0.1)
    assert not detector.trained_on_camera_traps

    folder, images = cache.folder_of(spec), [picture[:352]] * 3
    by_torch = network.TorchNetwork(yolo.torch_module(folder), "cpu", half_precision=False).run(
        images, size := images[0].shape[1::-1]
    )
    for expected, other in zip(
        by_torch, network.OnnxNetwork(folder / network.ONNX_FILE).run(images, size), strict=True
    ):
        assert np.abs(expected - other).max() < 0.01


@pytest.mark.long
@pytest.mark.parametrize(
    ("shape", "input_size"), [("hub/yolov5n6.yaml", (1280, 720)), ("yolo11s.yaml", (640, 360))]
)
def test_megadetectors_networks_answer_as_in_their_own_packages(
    tmp_path, settings, monkeypatch, shape, input_size
):
    """v5a has four heads, and sorrel is YOLO11s. Each file also holds training's leftovers, and a trap."""
    settings.MODEL_CACHE.mkdir(parents=True, exist_ok=True)
    (folder := tmp_path / "model").mkdir()
    checkpoints.with_random_weights(shape, folder / "model.pt", settings.MODEL_CACHE)
    (tmp_path / "yolov5-7.0.14").symlink_to(settings.MODEL_CACHE / "yolov5-7.0.14")
    yolo.Yolo.convert(spec := catalogue.own_detector(folder / "model.pt"), folder)
    assert not (folder / "model.sprung").exists()
    detector = yolo.Yolo(spec, folder)
    assert detector.trained_on_camera_traps
    assert detector.input_size((1920, 1080)) == input_size
    assert len(detector.candidates_in([np.zeros((*input_size[::-1], 3), np.uint8)] * 2, input_size)) == 2

    monkeypatch.setattr(yolo.promising, "__defaults__", (1e-12,))
    made = np.load(folder / "model.npz")
    own = made["answer"].T if shape.startswith("yolo11") else made["answer"]
    own = own if shape.startswith("yolo11") else np.hstack([own[:, :4], own[:, 5:] * own[:, 4:5]])
    size = made["picture"].shape[1::-1]
    (ours,) = detector.candidates_in([made["picture"].round().astype(np.uint8)], size)
    assert own[:, 2].std() > 1
    assert ours == pytest.approx(yolo.in_shares(own, size), rel=1e-2, abs=1e-5)
