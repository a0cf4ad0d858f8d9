"""What can be added to labctl, a protocol a file, and the registry that finds such parts."""
