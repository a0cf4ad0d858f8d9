"""How trials of results format 1 are read. They stored no checksums and no expectations.

No such trial is written any more, so what this package says of emulators and tools is fixed, and
must not follow their drivers.
"""
