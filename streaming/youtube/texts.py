"""Makes words fit YouTube's rules for a title and a description, which allow no angle brackets."""

TITLE_CHARACTERS, DESCRIPTION_BYTES = 100, 5000
PETS_AND_ANIMALS = "15"
BRACKETS = str.maketrans(
    "<>", "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}\N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK}"
)


def snippet(title: str, description: str) -> dict[str, str]:
    text = description.replace("\r\n", "\n").translate(BRACKETS)
    return {
        "title": " ".join(title.translate(BRACKETS).split())[:TITLE_CHARACTERS].rstrip(),
        "description": text.encode()[:DESCRIPTION_BYTES].decode(errors="ignore"),
        "categoryId": PETS_AND_ANIMALS,
    }
