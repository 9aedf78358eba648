import pytest

from species.taxonomy import lists
from species.taxonomy.lists import ListError, parse

EXPECTED = [
    ("Red Fox", "Vulpes vulpes"),
    ("Eurasian Blue Tit", "Cyanistes caeruleus"),
    ("Quokka", "Setonix brachyurus"),
]


@pytest.mark.parametrize(
    "text",
    [
        "Red Fox\nEurasian Blue Tit\nQuokka, Setonix brachyurus",
        "\ufeffRED FOX\r\n\r\n  blue  tit \r\nQuokka (Setonix brachyurus)\r\n",
        "Vulpes vulpes_Red Fox\nCyanistes caeruleus_Eurasian Blue Tit\nSetonix brachyurus_Quokka",
        "1. Red Fox\n2) Blue Tit\n- Quokka - Setonix brachyurus",
        "Mammals:\nred fox, blue tit, red fox\n# rare\nQuokka\tSetonix brachyurus",
        "My garden, 2026\n\nCommon name;Scientific name;Count\nRed Fox;Vulpes vulpes;3\n;;\nBlue Tit;;1\n"
        "Quokka;Setonix brachyurus;lots",
        'scientific_name,common_name\n"Vulpes vulpes","Renard roux"\n'
        "Cyanistes caeruleus,\nSETONIX BRACHYURUS,Quokka",
        "Red\u00a0Fox\nBlue Tit, Parus caeruleus\nQuokka | Setonix brachyurus",
    ],
)
def test_a_list_is_read_however_it_is_typed(text):
    assert [(species.name, species.scientific_name) for species in parse(text)] == EXPECTED


def test_a_column_of_scientific_names_is_enough():
    assert [species.name for species in parse("Latin name\nVulpes vulpes\nSetonix brachyurus")] == [
        "Red Fox",
        "Setonix brachyurus",
    ]


def test_a_region_stands_for_its_list():
    names = {species.name for species in parse("europe\nGrey Fox")}
    assert {"Roe Deer", "Gray Fox"} <= names
    assert "Coyote" not in names


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Red Fox\nRed Focks", "Line 2: “Red Focks”"),
        ("Red Fox, Blue Titt", "Blue Titt"),
        ("Tasmanian platypus, Ornithorhynchus anatinus", "which of"),
        ("Fox, Vulpes zerda", "whole group"),
        ("x" * 500_001, "longer than"),
    ],
    ids=range(5),
)
def test_what_is_unclear_is_named(text, words):
    with pytest.raises(ListError, match=words):
        parse(text)


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("Astur cooperii", "Cooper's Hawk"),
        ("coloeus monedula", "Eurasian Jackdaw"),
        ("American Barn Owl, Tyto furcata", "Barn Owl"),
        ("Scientific name\nAstur atricapillus", "Northern Goshawk"),
        ("Neovison vison", "American Mink"),
    ],
)
def test_a_renamed_species_matches_its_old_name(typed, name):
    assert [taxon.name for taxon in lists.parse(typed)] == [name]


@pytest.mark.parametrize(
    ("listed", "name", "scientific_name", "expected"),
    [
        ("Barn Owl", "American Barn Owl", "Tyto furcata", True),
        ("Owl", "Elf Owl", "Micrathene whitneyi", True),
        ("Elf Owl", "Owl", "", True),
        ("Elf Owl", "Finch", "", False),
        ("Kirtland's Warbler", "Bird", "", True),
        ("Kirtland's Warbler", "Deer", "", False),
        ("Spring Peeper", "Bird", "", False),
        ("Quokka, Setonix brachyurus", "Rodent", "", True),
        ("Quokka, Setonix brachyurus", "Coyote", "Canis latrans", False),
    ],
)
def test_what_may_be_a_listed_species(listed, name, scientific_name, expected):
    assert lists.Selection(listed).may_include(name, scientific_name) == expected


def test_a_listed_subspecies_may_be_any_of_its_species():
    listed = lists.Selection("Northern Spotted Owl, Strix occidentalis caurina")
    assert listed.may_include("Spotted Owl", "Strix occidentalis")
    assert (listed.may_include("Owl", ""), listed.may_include("Barred Owl", "Strix varia")) == (True, False)


@pytest.mark.parametrize(
    "text", ["Species\tCount\nRed Fox\t3\nTotal\t3", "Total,Species,Notes\n3,Red Fox,Shy\n3,TOTAL,"]
)
def test_a_pasted_list_may_end_in_a_total(text):
    assert [species.name for species in lists.parse(text)] == ["Red Fox"]
