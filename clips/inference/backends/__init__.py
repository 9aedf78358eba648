"""Model libraries are imported here only, and late: never in the web process, never before a fork."""
