"""The loop that takes a plan through a testbed into a results folder."""
