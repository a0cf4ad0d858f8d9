"""Tests of README.md and docs/. A package, since tests/parts has a test_examples.py too."""
