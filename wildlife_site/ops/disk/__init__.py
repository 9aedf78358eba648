"""Looking after the media disk: caches, retention rules and the audit."""
