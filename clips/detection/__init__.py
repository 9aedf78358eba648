"""Finds animals, people and shake in a clip and in its adjoining files, and tells false ones from real."""
