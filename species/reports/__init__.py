"""Summaries of the sightings."""
