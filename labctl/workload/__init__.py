"""A log of file transfers: what it holds, and what another algorithm would save on it."""
