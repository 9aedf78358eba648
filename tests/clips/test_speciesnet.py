"""SpeciesNet: its labels, its crops, its partner for birds, and when a home takes it up."""

import functools
import hashlib
import http.server
import pickle
import shutil
import tarfile
import threading
import zipfile
from dataclasses import replace

import cv2
import numpy as np
import pytest
from django.conf import settings as own_settings

from clips.detection import crops, scans
from clips.editing.boxes import Box
from clips.editing.findings import Scan
from clips.errors import ModelUnavailable
from clips.inference import cache, catalogue, choice, samples
from clips.inference.backends import network, speciesnet
from clips.inference.backends.helper_process import environment_with
from clips.inference.backends.with_birds import WithBirds
from clips.inference.catalogue import BIOCLIP, SIGLIP, SIGLIP_2, SPECIESNET, Kind, Weights
from clips.inference.catalogue import SPECIESNET_AND_BIOCLIP as BOTH
from clips.inference.labels import Labels
from clips.inference.protocols import Impression
from clips.models import ChosenModel, Clip
from clips.models.stages import Stage
from clips.pipeline import dispatch, evidence
from clips.storage import store
from species.models import Sighting
from species.taxonomy.tree import Checklist, Taxon, shipped
from tests.support import checkpoints, fakes
from tests.support.footage import ANIMAL, mask, scene

CLASSES = {
    "cat": "mammalia;carnivora;felidae;felis;catus;domestic cat",
    "human": "mammalia;primates;hominidae;homo;sapiens;human",
    "fox": "mammalia;carnivora;canidae;vulpes;vulpes;red fox",
    "mule deer": "mammalia;artiodactyla;cervidae;odocoileus;hemionus;mule deer",
    "bird": "aves;;;;;bird",
    "blank": ";;;;;blank",
    "vehicle": ";;;;;vehicle",
}
LISTED = "Red Fox,Coyote,Domestic Cat,Roe Deer,Red Deer,Fisher,Goat,Common Eland,Wild Turkey,Great Tit"
OWN = (
    Taxon("Quokka", "Setonix brachyurus", "Animal"),
    Taxon("Key Deer", "Odocoileus virginianus clavium", "Deer"),
)
CHECKLIST = Checklist([*(shipped()[name] for name in LISTED.split(",")), *OWN], is_local=True)
CANDIDATES = CHECKLIST.candidates()


def as_labels(classes):
    return "".join(f"{number};{line}\n" for number, line in enumerate(classes))


@pytest.mark.parametrize(
    ("label", "name"),
    [
        (CLASSES["fox"], "Red Fox"),
        ("mammalia;diprotodontia;macropodidae;setonix;brachyurus;short-tailed wallaby", "Quokka"),
        # Listed, under another name.
        ("mammalia;carnivora;mustelidae;martes;pennanti;pekan", "Fisher"),
        ("mammalia;cetartiodactyla;bovidae;tragelaphus;oryx;common eland", "Common Eland"),
        ("mammalia;cetartiodactyla;bovidae;capra;aegagrus hircus;domestic goat", "Goat"),
        ("mammalia;artiodactyla;cervidae;odocoileus;virginianus;white-tailed deer", "Key Deer"),
        # Not listed.
        (CLASSES["mule deer"], "Deer"),
        ("mammalia;carnivora;canidae;vulpes;zerda;fennec fox", "Fox"),
        ("mammalia;carnivora;canidae;canis;lupus;grey wolf", "Wolf or Coyote"),
        ("mammalia;carnivora;canidae;canis;familiaris;domestic dog", "Canid"),
        ("mammalia;carnivora;canidae;canis;lupus dingo;dingo", "Canid"),
        ("mammalia;rodentia;muridae;hylomyscus;stella;", "Mouse, Rat or Vole"),
        ("mammalia;primates;hominidae;pongo;abelii;sumatran orangutan", "Ape"),
        ("mammalia;carnivora;herpestidae;mungos;mungo;banded mongoose", "Mammal"),
        ("reptilia;squamata;helodermatidae;heloderma;suspectum;gila monster", "Reptile"),
        ("arachnida;araneae;;;;spider", "Animal"),
        # Higher taxa.
        ("mammalia;carnivora;canidae;canis;;canis species", "Canid"),
        ("mammalia;cetartiodactyla;;;;cetartiodactyla order", "Hoofed Animal"),
        ("aves;strigiformes;strigidae;;;strigidae family", "Owl"),
        (CLASSES["bird"], "Bird"),
        (";;;;;animal", "Animal"),
    ],
)
def test_a_class_is_a_listed_species_or_else_its_narrowest_group(label, name):
    assert Labels(as_labels([label, CLASSES["human"]])).names_among(CANDIDATES) == [name, ""]


def test_a_human_is_a_person_and_no_score_is_shared_out_again():
    labels = Labels(as_labels(CLASSES.values()))
    probabilities = np.array([0.05, 0.4, 0.1, 0.2, 0, 0.15, 0.1])
    scores, person = labels.summed(probabilities, labels.names_among(CANDIDATES))
    assert (scores, person) == ({"Domestic Cat": 0.05, "Red Fox": 0.1, "Deer": 0.2, "Bird": 0}, 0.4)
    with pytest.raises(ModelUnavailable, match="no class for people"):
        Labels(as_labels([CLASSES["fox"]]))


class Says:
    device = "a fake"

    def __init__(self, scores, embedding=(1, 0), person=0):
        self.impression, self.shown = Impression(scores, np.array(embedding), person), []

    def classify(self, crops, candidates):
        self.shown += crops
        return [self.impression] * len(crops)


def with_birds(monkeypatch, first, second):
    monkeypatch.setattr(cache, "load", lambda spec: first if spec == SPECIESNET else second)
    return WithBirds(BOTH, None)


@pytest.mark.parametrize(
    ("first", "second", "person", "expected"),
    [
        ({"Bird": 0.9, "Red Fox": 0.1}, {"Great Tit": 1}, 0, {"Great Tit": 0.9, "Red Fox": 0.1}),
        ({"Wild Turkey": 1}, {"Great Tit": 0.9, "Owl": 0.1}, 0, {"Great Tit": 0.9, "Owl": 0.1}),
        ({"Wild Turkey": 1}, {"Great Tit": 0.2, "Coyote": 0.5}, 0, {"Great Tit": 0.2, "Wild Turkey": 0.8}),
        ({"Bird": 1}, {}, 0.95, {"Bird": 0.05}),
    ],
)
def test_bioclip_says_which_bird_it_is(monkeypatch, first, second, person, expected):
    model = with_birds(monkeypatch, Says(first), for_birds := Says(second, (0, 0, 1), person))
    (seen,) = model.classify([np.zeros((40, 100, 3), np.uint8)], CANDIDATES)
    assert {name: score for name, score in seen.scores.items() if score} == pytest.approx(expected)
    assert (seen.embedding.tolist(), seen.person, for_birds.shown[0].shape) == ([1, 0], person, (110, 110, 3))


def test_bioclip_reads_new_names_at_once_but_has_no_say_on_mammals(monkeypatch):
    first, for_birds = Says({"Red Fox": 0.9, "Bird": 0.1}), Says({"Great Tit": 1})
    seen = with_birds(monkeypatch, first, for_birds).classify([samples.cat()] * 3, CANDIDATES)
    assert ([one.scores for one in seen], len(for_birds.shown)) == ([first.impression.scores] * 3, 1)


@pytest.mark.parametrize(
    "box", [Box(0.3, 0.4, 0.6, 0.55), Box(0, 0.1, 0.1, 0.9), Box(0.7, 0.9, 1, 1), Box(1, 1, 1, 1)]
)
def test_an_earlier_clips_square_gives_the_same_tight_crop(box):
    picture = cv2.GaussianBlur(cv2.resize(samples.person(), (640, 360)), (0, 0), 2)
    tight = crops.from_jpeg(crops.tight_jpeg_of(box, picture, 480))
    assert tight.shape[1::-1] == pytest.approx((640 * box.width, 360 * box.height), abs=2)
    restored = crops.tight_from_square(crops.as_stored(box, picture), box, (640, 360))
    assert np.abs(restored.astype(int) - tight).mean() < 2


def test_a_large_tight_crop_keeps_its_shape_and_no_more_pixels_than_are_used():
    jpeg = crops.tight_jpeg_of(Box(0, 0, 1, 1), np.zeros((960, 1920, 3), np.uint8), 480)
    assert crops.from_jpeg(jpeg).shape == (480, 960, 3)


def test_a_drawn_box_is_cut_as_the_species_model_takes_it(area):
    box, picture = Box(0.5, 0.75, 1, 1), samples.person()
    assert np.array_equal(scans.crop_for_naming(box, picture), crops.as_stored(box, picture))
    choice.use(BOTH)
    assert scans.crop_for_naming(box, picture).shape == (128, 256, 3)


def stored_crops(clip):
    files = {}
    for row in evidence.rows(clip, Scan).exclude(key=""):
        with store.local_copy(row.key) as path, zipfile.ZipFile(path) as archive:
            files |= {name: archive.read(name) for name in archive.namelist()}
    return files


def test_tight_crops_are_stored_only_for_a_model_that_takes_them(driver, clip, monkeypatch):
    squares = stored_crops(clip)
    assert squares.keys() == {crop.name for crop in scans.scan_of(clip).crops}
    assert scans.CropArchives(clip).load(min(squares)).shape == (224, 224, 3)

    choice.use(replace(choice.chosen(Kind.SIGHT), tight_crops=True))
    monkeypatch.setattr(fakes.Sight, "classify", (model := Says({"Red Fox": 1})).classify)
    for stage, copies in ((Stage.SIGHT, 1), (Stage.GATE, 2)):
        model.shown.clear()
        dispatch.retrigger(Clip.objects.get(), stage)
        driver.drain()
        assert min(mask(crop, ANIMAL).mean() for crop in model.shown) > 0.9
        assert len(stored_crops(clip)) == copies * len(squares)
        assert stored_crops(clip).items() >= squares.items()


@pytest.fixture
def reachable(area, monkeypatch):
    """The models that can be downloaded."""

    def prepare(spec):
        if not all(part in specs for part in spec.parts or [spec]):
            raise ModelUnavailable("it is out of reach")

    monkeypatch.setattr(cache, "prepare", prepare)
    ChosenModel.objects.all().delete()
    return (specs := [])


@pytest.mark.parametrize(
    ("earlier", "better", "expected"),
    [
        (None, [SPECIESNET, BIOCLIP], BOTH),
        (None, [SPECIESNET], SPECIESNET),
        (None, [BIOCLIP], BIOCLIP),
        (None, [], SIGLIP_2),
        (SIGLIP, [], SIGLIP_2),
        (SIGLIP_2, [SPECIESNET, BIOCLIP], BOTH),
        (BIOCLIP, [BIOCLIP], BIOCLIP),
        (BIOCLIP, [SPECIESNET, BIOCLIP], BOTH),
        (SPECIESNET, [SPECIESNET, BIOCLIP], BOTH),
    ],
)
def test_the_best_that_can_be_had_is_taken_at_set_up_or_on_a_retry(reachable, earlier, better, expected):
    reachable += [SIGLIP, SIGLIP_2, *better]
    if earlier:
        choice.use(earlier)
        choice.choose(Kind.SIGHT, print)
        assert choice.chosen(Kind.SIGHT) == earlier
    choice.choose(Kind.SIGHT, print, retry=bool(earlier))
    assert choice.chosen(Kind.SIGHT) == expected
    assert choice.stand_ins() == ([] if expected == BOTH else [expected.title])


@pytest.mark.parametrize(("own", "other"), [(BIOCLIP, SPECIESNET), (SPECIESNET, BIOCLIP)])
def test_own_weights_for_one_part_are_used_and_do_not_keep_out_the_other(
    reachable, settings, tmp_path, own, other
):
    settings.MODELS_DIR = tmp_path
    (tmp_path / own.name).mkdir()
    (tmp_path / own.name / own.files[0].name).touch()
    reachable += [SIGLIP_2, own]
    choice.use(SIGLIP_2)
    choice.choose(Kind.SIGHT, print)
    assert choice.chosen(Kind.SIGHT) == own
    reachable.append(other)
    for retry in (True, False):
        choice.choose(Kind.SIGHT, print, retry=retry)
        assert choice.chosen(Kind.SIGHT) == BOTH


@pytest.fixture(scope="module")
def converter():
    """It is installed into the user's cache the first time, as the real models are."""
    own_settings.MODEL_CACHE.mkdir(parents=True, exist_ok=True)
    environment_with(
        speciesnet.CONVERTER_PACKAGES, folder := own_settings.MODEL_CACHE / speciesnet.CONVERTER_FOLDER
    )
    return folder


@pytest.fixture
def offer(converter, area, settings, tmp_path, monkeypatch):
    """Puts an archive on a loopback server, and SpeciesNet from there into the catalogue."""

    def offer(archive, checksum=""):
        checksum = checksum or f"sha256:{hashlib.sha256(archive.read_bytes()).hexdigest()}"
        url = f"http://127.0.0.1:{server.server_port}/{archive.name}"
        spec = replace(SPECIESNET, files=(Weights(archive.name, checksum, url=url),))
        both = replace(BOTH, parts=(spec, earlier))
        monkeypatch.setattr(catalogue, "SPECIES_MODELS", (both, spec, earlier))
        monkeypatch.setitem(catalogue.CATALOGUE, both.name, both)
        return spec

    settings.DOWNLOADS = "all"
    monkeypatch.setattr(fakes.Sight, "classify", Says({"Great Tit": 1}).classify)
    (settings.MODEL_CACHE / converter.name).symlink_to(converter)
    choice.use(earlier := replace(choice.chosen(Kind.SIGHT), superseded=True))
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield offer
        server.shutdown()


def small_network(archive, converter, cat_is):
    """It knows a cat, a person and a painted animal. Returns their pictures and their embeddings."""
    pictures = [*samples.cats(), samples.person(), np.full((30, 50, 3), ANIMAL, np.uint8)]
    logits = (
        10 * np.eye(len(CLASSES))[[list(CLASSES).index(name) for name in (cat_is, cat_is, "human", "fox")]]
    )
    labels = as_labels(CLASSES.values())
    return pictures, checkpoints.speciesnet_archive(archive, labels, pictures, logits, converter.parent)


@pytest.mark.long
def test_a_small_network_is_fetched_converted_tried_and_then_names_a_clip(offer, converter, driver, tmp_path):
    pictures, embeddings = small_network(archive := tmp_path / "model.tar.gz", converter, "cat")
    spec = offer(archive)
    choice.choose(Kind.SIGHT, print, retry=True)
    chosen, model = choice.model_for(Kind.SIGHT)
    assert chosen.name == BOTH.name

    cat, _, person, _ = seen = model.classify(pictures, CANDIDATES)
    assert (cat.scores["Domestic Cat"], cat.person) == pytest.approx((1, 0), abs=0.001)
    assert (sum(person.scores.values()), person.person) == pytest.approx((0, 1), abs=0.001)
    for impression, own in zip(seen, embeddings, strict=True):
        assert impression.embedding == pytest.approx(own / np.linalg.norm(own), abs=1e-4)

    # CUDA runs this path.
    by_torch = network.TorchNetwork(
        speciesnet.torch_module(cache.folder_of(spec), "cpu"), "cpu", half_precision=False
    )
    logits, embedding = by_torch.run([cv2.resize(pictures[0], (480, 480))], (480, 480))
    assert (logits.argmax(), embedding[0]) == (0, pytest.approx(embeddings[0], abs=1e-4))

    driver.process(scene(tmp_path / "a.mp4", 4, (ANIMAL, 0, 4)))
    assert Sighting.objects.get().species.name == "Red Fox"


@pytest.mark.long
def test_a_network_that_fails_its_trial_leaves_the_earlier_model_at_work(offer, converter, tmp_path):
    small_network(archive := tmp_path / "model.tar.gz", converter, "mule deer")
    offer(archive)
    choice.choose(Kind.SIGHT, print, retry=True)
    assert isinstance(choice.model_for(Kind.SIGHT)[1], fakes.Sight)
    note = ChosenModel.objects.get(kind=Kind.SIGHT).note
    assert note == "SpeciesNet is not available: in its trial it did not recognise a cat."


@pytest.mark.slow
def test_an_archive_with_another_hash_is_never_unpickled(offer, tmp_path):
    class Trap:
        def __reduce__(self):
            return shutil.copy, (__file__, str(tmp_path / "sprung"))

    with tarfile.open(archive := tmp_path / "model.tar.gz", "w:gz") as packed:
        for name in ("always_crop_1.pt", "always_crop_1.labels.txt"):
            (tmp_path / name).write_bytes(pickle.dumps(Trap()))
            packed.add(tmp_path / name, name)
    spec = offer(archive, SPECIESNET.files[0].checksum)
    with pytest.raises(ModelUnavailable, match="expected hash"):
        cache.prepare(spec)
    shutil.copy(archive, cache.folder_of(spec))  # as if it were swapped after its download
    with pytest.raises(ModelUnavailable, match="expected hash"):
        speciesnet.SpeciesNet.convert(spec, cache.folder_of(spec))
    assert not (tmp_path / "sprung").exists()
