"""The one look of the channel, films and highlights. Sizes are in pixels of a 1080-line picture."""
