"""Runs as tables, and the statistics of their cells."""
