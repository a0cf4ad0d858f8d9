"""What all parts have."""

from typing import ClassVar


class Part:
    kind: ClassVar[str]
    """As messages call it: tool, emulator, queue, check or metric."""
    name: str
    """As experiments, inventories and tables call it."""
    aliases: tuple[str, ...] = ()
    gives_way = False
    """Whether a plug-in's part of the same name, which may be the older, takes its place."""

    def mistake(self) -> str | None:
        """How to mend its declaration, if that is wrong."""
        return None
