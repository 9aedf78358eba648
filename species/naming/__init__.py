"""Names the animals in a clip by sight and sound, and learns from corrections."""
