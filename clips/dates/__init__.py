"""Finds when each clip was recorded, and how far that can be trusted."""
