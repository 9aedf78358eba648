"""A loopback stand-in for Google's sign-in and YouTube's API, written from their references."""
