"""How the console looks."""

UNFOLD = {
    "SITE_TITLE": "Wildlife Pipeline",
    "SITE_HEADER": "Wildlife Pipeline",
    "SITE_URL": None,
    "SITE_SYMBOL": "pets",
    "SITE_FAVICONS": [{"rel": "icon", "type": "image/svg+xml", "href": "/static/console/icon.svg"}],
    "STYLES": ["/static/console/console.css"],
    "SIDEBAR": {"navigation": "wildlife_site.console.navigation.sidebar"},
    "COLORS": {
        "primary": {
            str(weight): f"oklch({lightness}% {chroma} 160)"
            for weight, lightness, chroma in [
                (50, 97, 0.02),
                (100, 94, 0.05),
                (200, 89, 0.08),
                (300, 83, 0.12),
                (400, 75, 0.15),
                (500, 68, 0.15),
                (600, 53, 0.12),
                (700, 46, 0.1),
                (800, 40, 0.09),
                (900, 34, 0.07),
                (950, 25, 0.05),
            ]
        }
    },
}
