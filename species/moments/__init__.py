"""How good each sighting is to watch, and its best few seconds."""
