"""A kernel recipe: what a kernel needs in order to offer an algorithm."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import model_validator

from labctl import locations
from labctl.errors import InputError
from labctl.spec.document import Origin, read_table
from labctl.spec.fields import LOWER_CASE, Name, matching, short_form
from labctl.spec.validation import Model, origin_of, suggest, validate

OptionName = Annotated[str, matching(r"CONFIG_[A-Za-z0-9_]+", "a name that starts with CONFIG_")]
OptionValue = Annotated[
    str, matching(r'[ynm]|-?[0-9]+|0x[0-9a-fA-F]+|"[^"\n]*"', "y, m, n, a number or '\"text\"'")
]


class Source(Model):
    """Where a kernel's source comes from."""

    package: Annotated[str, matching(r"[a-z0-9][a-z0-9.+-]*", "a package's name")] | None = None
    path: str | None = None
    url: Annotated[str, matching(r"https?://\S+", "an http or https address")] | None = None
    sha256: Annotated[str, LOWER_CASE, matching("[0-9a-f]{64}", "64 hex digits")] | None = None

    @model_validator(mode="after")
    def _names_one_place(self) -> "Source":
        if sum(map(bool, (self.package, self.path, self.url))) != 1:
            raise ValueError("give exactly one of 'package', 'path' and 'url'")
        if bool(self.url) != bool(self.sha256):
            raise ValueError("'url' and 'sha256' go together; give the download's checksum")
        return self

    def relative_to(self, folder: Path) -> "Source":
        if self.path is None:
            return self
        return Source(path=str((folder / Path(self.path).expanduser()).resolve()))


class Patch(Model):
    file: str
    before: Annotated[str, matching(r"[0-9]+\.[0-9]+", "a version, such as 6.13")] | None = None
    """Apply it only to kernels older than this."""


class RecipeFile(Model):
    description: str = ""
    algorithm: Name | None = None
    """The kernel's own name for the algorithm that this recipe provides."""
    source: Source | None = None
    config: dict[OptionName, OptionValue] = {}
    patches: list[Annotated[Patch, short_form(lambda file: {"file": file})]] = []


@dataclass(frozen=True)
class Recipe:
    """A recipe file, with its paths made absolute."""

    name: str
    origin: Origin
    description: str
    algorithm: str | None
    source: Source | None
    config: dict[str, str]
    patches: list[Patch]

    @property
    def is_plain(self) -> bool:
        """Whether it only adds an algorithm, and so leaves the others as they are."""
        adds_only = all(option.startswith("CONFIG_TCP_CONG_") for option in self.config)
        return adds_only and not (self.patches or self.source)


def read_recipe(path: Path) -> Recipe:
    document = read_table(path)
    recipe = validate(RecipeFile, document)
    patches = []
    for index, patch in enumerate(recipe.patches):
        file = (path.parent / patch.file).resolve()
        if not file.is_file():
            origin = origin_of(document, ("patches", index))
            raise origin.error(f"there is no file {file}; give its path from the recipe's folder")
        patches.append(Patch(file=str(file), before=patch.before))
    source = recipe.source and recipe.source.relative_to(path.parent)
    return Recipe(
        path.stem.lower(),
        document.origin,
        recipe.description,
        recipe.algorithm,
        source,
        recipe.config,
        patches,
    )


def find_recipe(name: str) -> Recipe:
    path = locations.find(name, locations.KERNELS)
    if path is None:
        cure = suggest(name, locations.named_files(locations.KERNELS))
        raise InputError(f"no kernel recipe is called {name!r}; {cure}")
    return read_recipe(path)


def shipped_recipes() -> list[Recipe]:
    """The plain ones, which can share a kernel."""
    files = sorted((locations.SHIPPED / locations.KERNELS).glob("*.yaml"))
    return [recipe for recipe in map(read_recipe, files) if recipe.is_plain]


class Recipes:
    """The recipes that an experiment may name. Each is read once, when first asked for."""

    def __init__(self) -> None:
        self.files = locations.named_files(locations.KERNELS)
        self.used: dict[str, Recipe] = {}

    def read(self, name: str) -> Recipe:
        if name not in self.used:
            self.used[name] = read_recipe(self.files[name])
        return self.used[name]

    def kernel_name(self, algorithm: str) -> str:
        """What the kernel calls an algorithm: `highspeed` for `hstcp`."""
        return (self.read(algorithm).algorithm if algorithm in self.files else None) or algorithm
