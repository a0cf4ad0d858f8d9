"""Runs one end of a flow whose traffic is a user's program: starts it, measures it and ends it.

It runs on the hosts, so it needs only the standard library of Python 3.6.
"""
