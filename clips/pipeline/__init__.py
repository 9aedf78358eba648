"""Starts a clip's stages, runs them in workers, and recovers the work that gets lost."""
