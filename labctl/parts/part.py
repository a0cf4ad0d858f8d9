"""What all parts have."""

from typing import ClassVar


class Part:
    kind: ClassVar[str]
    """As messages call it: tool, emulator, queue, check or metric."""
    name: str
    """As experiments, inventories and tables call it."""
    aliases: tuple[str, ...] = ()

    def mistake(self) -> str | None:
        """How to mend its declaration, if that is wrong."""
        return None
