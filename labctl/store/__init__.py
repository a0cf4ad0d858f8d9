"""The results folder and its format version."""
