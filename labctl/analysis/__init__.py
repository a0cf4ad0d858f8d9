"""From raw files to figures and verdicts, and nothing else as input."""
