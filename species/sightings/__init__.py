"""The record of what was seen and heard, operators' verdicts on it, and its events."""
