"""What the console and the API share."""
