"""Broadcast copies: clips encoded ahead of time, so that the channel only has to send them."""
