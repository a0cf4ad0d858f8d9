"""Reaching a real host: the connection, the agent that answers on it, and the host's lease."""
