"""Validity checks: each yields what is wrong with a measured trial, and the cure."""
