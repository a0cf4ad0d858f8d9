"""Packet captures: reading them, and what their figures mean."""
