"""Finds unwanted sound and mixes the sound that is published."""
