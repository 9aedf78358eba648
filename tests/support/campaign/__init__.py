"""Footage goes through real services while seeded faults strike them. Only the models are fakes."""
