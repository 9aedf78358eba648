"""The taxon that each of ImageNet's animal classes is evidence for.

A class stands for a species only where ImageNet also has that species' usual look-alikes, or it has
none. Its one squirrel gets every squirrel, so it means "Squirrel"; its antelopes get every deer.
"""

from collections.abc import Iterable

ANIMAL_CLASSES = range(398)

# A later line takes a class from an earlier one.
TAXA: dict[str, Iterable[int]] = {
    "Bird": [*range(7, 25), *range(80, 101), *range(127, 147)],
    "Mammal": [*range(101, 107), *range(147, 300), *range(330, 389)],
    "Reptile": range(33, 69),
    "Amphibian": range(25, 33),
    "Insect": range(300, 327),
    "Finch": [10, 11, 12],
    "Tit or Chickadee": [19],
    "Bird of Prey": [21, 22, 23],
    "Owl": [24],
    "Game Bird": [80, 81, 82, 83, 85, 86],
    "Hummingbird": [94],
    "Waterfowl": [97, 98, 99, 100],
    "Wading Bird": range(127, 136),
    "Frog or Toad": [30, 31, 32],
    "Turtle": range(33, 38),
    "Snake": range(52, 69),
    "Domestic Dog": range(151, 269),
    "Wolf or Coyote": [269, 270, 271, 272],
    "Wild Canid": [273, 274, 275],
    "Red Fox": [277],
    "Fox": [278, 279, 280],
    "Domestic Cat": range(281, 286),
    "Cougar": [286],
    "Lynx or Bobcat": [287],
    "Felid": range(288, 294),
    "Bear": [294, 295, 296],
    "Rabbit or Hare": [330, 331, 332],
    "Squirrel": [335],
    "Wild Boar": [342],
    "Hoofed Animal": [339, 340, *range(345, 356)],
    "Otter": [360],
    "Skunk": [361],
    "Badger": [362],
    "Nine-banded Armadillo": [363],
    "Primate": range(365, 385),
    "Ape": range(365, 370),
}
