"""Runs files through the pipeline from the command line, and reports on them."""
