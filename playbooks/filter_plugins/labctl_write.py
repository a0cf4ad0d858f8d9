"""Hands text to labctl through a private file: a module is slow, and output may be logged."""

from pathlib import Path


def labctl_write(text: str, destination: str) -> bool:
    Path(destination).write_bytes(text.encode())
    return True


class FilterModule:
    def filters(self) -> dict[str, object]:
        return {"labctl_write": labctl_write}
