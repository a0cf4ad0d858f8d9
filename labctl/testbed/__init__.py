"""What runs a bundle's phases and returns its raw files."""
