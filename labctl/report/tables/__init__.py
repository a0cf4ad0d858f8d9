"""A run's tables, for the terminal and the page."""
