"""The words that pictures are compared with. They compete, so each list needs rivals in the others."""

# Each description is put into every template of its job, and the results are averaged. In a plain "photo",
# a sleeve is often missed, but species are told apart better.
WITNESS_TEMPLATES = ("a trail camera photo of {}.", "a trail camera picture of {}.")
NAMING_TEMPLATES = ("a trail camera photo of {}.", "a photo of {}.")

PEOPLE = (
    *("a person", "a man", "a woman", "a child", "a hiker", "a cyclist"),
    *("a person's face", "a person's legs", "a person's hand", "a person's bare arm"),
    *("a person's shoulder", "a person's hair", "a person's clothes", "a shirt sleeve", "a checked shirt"),
    *("a person wearing a hat", "a person wearing trousers", "a person wearing a jacket"),
    *("a person's sleeve in front of the camera", "a person standing right in front of the camera"),
)
# "An animal" is left out, as anything from a trail camera matches it. So are reptiles, which match cloth.
ANIMALS = (
    *("a fox", "a coyote", "a wolf", "a dog", "a cat", "a wild cat", "a leopard", "a bear", "a badger"),
    *("a raccoon", "a skunk", "an opossum", "a marten", "an otter", "a mongoose", "a hyena", "a deer"),
    *("an antelope", "a cow", "a horse", "a sheep", "a wild boar", "an elephant", "a kangaroo", "a squirrel"),
    *("a rabbit", "a mouse", "a rat", "a hedgehog", "a porcupine", "an armadillo", "a bat", "a bird"),
    *("a songbird", "a bird on a bird feeder", "a crow", "a duck", "an owl", "a pheasant"),
    *("an ape", "a monkey"),
    # Without these, a part of an animal is taken for the same part of a person.
    *("an ape's face", "an ape's arm", "an ape's back", "an animal's legs", "an animal's tail"),
    *("an animal's back", "an animal's fur", "a bird's feathers", "a bird's wing"),
    *("a small animal at night", "an animal's glowing eyes in the dark", "a blurry animal running"),
)
SCENERY = (
    *("an empty forest", "an empty field", "a garden", "a dirt track", "bare ground", "rocks"),
    *("grass", "leaves", "plants", "a bush", "undergrowth", "branches", "a tree trunk", "a tree stump"),
    *("moss and stones", "a blurry forest", "sunlight through trees", "a shadow", "fog", "darkness"),
    *("snow", "water", "a stream", "the sky", "an empty garden at night", "an empty forest at night"),
    *("a fence", "a wall", "an empty bird feeder", "a garden ornament", "a parked car"),
    "a date and time stamp",
)
UNCLEAR = ("something blurry covering the lens", "an out of focus object close to the camera")
# What a detector takes for animals. Words such as "shadow" or "darkness" would win over a dim animal.
NOT_ANIMALS = (
    *("grass", "leaves", "plants", "a bush", "branches", "a tree trunk", "a tree stump", "rocks"),
    *("bare ground", "water", "snow", "a fence", "a bird feeder", "a garden ornament", "a parked car"),
)


def with_article(noun: str) -> str:
    return f"{'an' if noun[0].lower() in 'aeiou' else 'a'} {noun}"
