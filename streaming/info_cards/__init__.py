"""The cards that the channel shows between clips."""
