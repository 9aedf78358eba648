"""Joins published clips into one video."""
