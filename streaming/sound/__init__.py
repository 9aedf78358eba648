"""Brings the channel and films to one loudness, with a bed of ambience under what is quiet."""
