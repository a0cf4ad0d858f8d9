"""The virtual lab: one User-Mode Linux guest per trial, in virtual time."""
