"""Checks the clips that version 0.1 examined, for the ways in which it could miss a person."""
