"""The stream worker's loop. The director talks to the database; the feeder and senders never do."""
