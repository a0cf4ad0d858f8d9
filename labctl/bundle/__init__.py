"""One trial, compiled to shell scripts."""
