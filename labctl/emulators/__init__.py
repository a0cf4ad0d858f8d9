"""One file a kind of emulator, and the queues and events that they carry out."""
