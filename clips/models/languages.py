"""The languages in which BirdNET's labels come, by their BCP 47 tags."""

ENGLISH = "en"
LANGUAGES = {
    ENGLISH: "English",
    "en-GB": "English (British bird names)",
    "af": "Afrikaans",
    "ar": "Arabic",
    "bg": "Bulgarian",
    "ca": "Catalan",
    "zh": "Chinese",
    "hr": "Croatian",
    "cs": "Czech",
    "da": "Danish",
    "nl": "Dutch",
    "fi": "Finnish",
    "fr": "French",
    "de": "German",
    "el": "Greek",
    "he": "Hebrew",
    "hu": "Hungarian",
    "is": "Icelandic",
    "id": "Indonesian",
    "it": "Italian",
    "ja": "Japanese",
    "ko": "Korean",
    "lt": "Lithuanian",
    "ml": "Malayalam",
    "no": "Norwegian",
    "pl": "Polish",
    "pt-BR": "Portuguese (Brazil)",
    "pt-PT": "Portuguese (Portugal)",
    "ro": "Romanian",
    "ru": "Russian",
    "sr": "Serbian",
    "sk": "Slovak",
    "sl": "Slovenian",
    "es": "Spanish",
    "sv": "Swedish",
    "th": "Thai",
    "tr": "Turkish",
    "uk": "Ukrainian",
}


def tag_for(typed: str) -> str:
    """From a tag or an English name, in any case."""
    wanted = typed.strip().replace("_", "-").casefold()
    for tag, name in LANGUAGES.items():
        if wanted in (tag.casefold(), name.casefold()):
            return tag
    raise ValueError(f"“{typed}” is not one of these languages: {', '.join(sorted(LANGUAGES))}.")
