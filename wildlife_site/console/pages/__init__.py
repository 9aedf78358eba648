"""The console's own pages, each with its actions. They are thin: the apps' services do the work."""
