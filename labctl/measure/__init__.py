"""From a trial's raw files to its numbers, its metrics and its faults."""
