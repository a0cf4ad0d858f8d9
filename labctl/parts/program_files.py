"""The files of programs/: each NAME.yaml, with what is in the folder NAME beside it."""

import hashlib
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from labctl import locations
from labctl.errors import InputError

MAX_YAML_BYTES, MAX_FOLDER_BYTES, MAX_FILES = 256 * 2**10, 64 * 2**20, 1000
_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True, eq=False)
class ProgramFile:
    name: str
    """Its path from the lab folder."""
    content: bytes
    files: Mapping[str, bytes]
    """Those of its folder, by their paths in that."""
    digest: str

    @property
    def tool_name(self) -> str:
        return Path(self.name).stem.lower()

    @property
    def has_shipped_name(self) -> bool:
        return self.tool_name in _yaml_files(locations.SHIPPED)


def sources_at_hand() -> dict[str, bytes]:
    """By path. A program of the lab folder hides a shipped one of the same name."""
    sources = {}
    try:
        for path in (_yaml_files(locations.SHIPPED) | _yaml_files(Path())).values():
            if path.stat().st_size > MAX_YAML_BYTES:
                raise InputError(f"{path}: larger than the limit of {MAX_YAML_BYTES >> 10} KiB")
            for file in (path, *_files_in(path.with_suffix(""))):
                sources[str(file.relative_to(path.parent.parent))] = file.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    return sources


def from_sources(sources: Mapping[str, bytes]) -> Iterator[ProgramFile]:
    for name, content in sources.items():
        if Path(name).parent == Path(locations.PROGRAMS):
            folder = f"{Path(name).with_suffix('')}/"
            files = {n.removeprefix(folder): c for n, c in sources.items() if n.startswith(folder)}
            yield ProgramFile(name, content, files, digest_of(content, files))


def digest_of(content: bytes, files: Mapping[str, bytes]) -> str:
    digest = hashlib.sha256(content)
    for name in sorted(files):
        digest.update(os.fsencode(name) + hashlib.sha256(files[name]).digest())
    return digest.hexdigest()[:16]


def _yaml_files(root: Path) -> dict[str, Path]:
    """By the tool's name. An editor's hidden files are left out."""
    found: dict[str, Path] = {}
    for path in sorted((root / locations.PROGRAMS).glob("[!.]*")):
        if path.suffix.lower() in _SUFFIXES and found.setdefault(path.stem.lower(), path) != path:
            raise InputError(f"{path} and {found[path.stem.lower()]} have one name; keep one")
    return found


def _files_in(folder: Path) -> list[Path]:
    paths = list(islice(folder.rglob("*"), MAX_FILES + 1))
    files = sorted(path for path in paths if not path.is_dir() and "__pycache__" not in path.parts)
    if len(paths) > MAX_FILES or sum(file.stat().st_size for file in files) > MAX_FOLDER_BYTES:
        raise InputError(
            f"{folder} goes to the hosts with each trial, and is past the limit of {MAX_FILES:,} "
            f"files or {MAX_FOLDER_BYTES >> 20} MiB; keep only what the commands need there"
        )
    return [file for file in files if file.is_file()]
