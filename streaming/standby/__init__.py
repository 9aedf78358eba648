"""What the channel shows when it has nothing to play."""
