"""Species' names: their tree, lists as people type them, and other languages."""
