"""labctl's own traffic generator, for all but a plain TCP flow that lasts until the end.

This folder is copied to the hosts, so it needs only the standard library of Python 3.6.
"""
