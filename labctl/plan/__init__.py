"""From an experiment and a testbed's description to trials."""
