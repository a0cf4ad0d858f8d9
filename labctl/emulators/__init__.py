"""One file per kind of path emulator."""
