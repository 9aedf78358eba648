"""The one check of what may go out, and all that must follow when its answer changes."""
