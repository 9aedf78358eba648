"""Caption files, and the stage that writes them."""
