"""Posts highlights and films to YouTube, and makes them private when they may no longer be seen."""
