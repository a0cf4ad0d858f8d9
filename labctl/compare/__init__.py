"""A run against published figures or another run, cell by cell."""

from labctl.compare.references import against_published, against_run

__all__ = ["against_published", "against_run"]
