"""labctl's own traffic generator, for UDP at a set rate, SCTP, and transfers of a set size.

This folder is copied to the hosts, so it needs only the standard library of Python 3.6.
"""
