"""Stored media, in a folder or a bucket, and the disk that it is on."""
