"""A run's results in sentences."""
