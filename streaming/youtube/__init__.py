"""YouTube's API: connecting a channel, keeping a broadcast live on it, and sending it files."""
