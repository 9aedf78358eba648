"""Prepares a home, and starts and stops its services."""
