"""Stored media, and the one door through which it is published."""
