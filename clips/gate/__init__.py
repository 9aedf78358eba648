"""Examines the picture: animals, people, vehicles and shake."""
