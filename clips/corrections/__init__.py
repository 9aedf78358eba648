"""What operators change: decisions on a clip, a camera's masks and clock, and an area."""
