"""One file a traffic tool: its needs, its commands, its output and its measurement."""
