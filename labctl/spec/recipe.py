"""A kernel recipe: what a kernel needs in order to offer an algorithm."""

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import model_validator

from labctl import locations
from labctl.errors import InputError
from labctl.spec.document import Origin, read_table
from labctl.spec.fields import LOWER_CASE, Form, Name, matching, short_form
from labctl.spec.parameters import Parameter
from labctl.spec.validation import Model, origin_of, suggest, validate

_LONGEST_ALGORITHM = 15

OptionName = Annotated[str, matching(r"CONFIG_[A-Za-z0-9_]+", "a name that starts with CONFIG_")]
OptionValue = Annotated[
    str, matching(r'[ynm]|-?[0-9]+|0x[0-9a-fA-F]+|"[^"\n]*"', "y, m, n, a number or '\"text\"'")
]


class Source(Model):
    """Where a kernel's source comes from."""

    package: Annotated[str, matching(r"[a-z0-9][a-z0-9.+-]*", "a package's name")] | None = None
    """A package whose source tarball is in `/usr/src` on the host that builds kernels."""
    path: str | None = None
    """A source tarball or tree on the host that builds kernels. labctl never writes to it."""
    url: Annotated[str, matching(r"https?://\S+", "an http or https address")] | None = None
    """The address of a source tarball. labctl downloads it once."""
    sha256: Annotated[str, LOWER_CASE, matching("[0-9a-f]{64}", "64 hex digits")] | None = None
    """The SHA-256 checksum of the download. Required with `url`."""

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
        return Source(path=str(locations.from_folder(folder, self.path).resolve()))


class Patch(Model):
    file: str
    """The patch, by its path from the recipe's folder."""
    before: Annotated[str, matching(r"[0-9]+\.[0-9]+", "a version, such as 6.13")] | None = None
    """Apply the patch only to kernels older than this version, such as `"6.13"`."""


class RecipeFile(Model):
    description: str = ""
    """One line about the recipe, which `labctl list` shows."""
    algorithm: Name | None = None
    """The kernel's own name for the algorithm that this recipe provides. Required with `module` or
    `parameters`."""
    source: Source | None = None
    """Where the kernel's source comes from. Give exactly one of `package`, `path` and `url`. By
    default `labctl_kernel_source` of the inventory, or else a tarball in `/usr/src`."""
    config: dict[OptionName, OptionValue] = {}
    """Kernel options, as in `{CONFIG_TCP_CONG_HSTCP: y}`."""
    patches: list[
        Annotated[Patch, short_form(lambda file: {"file": file}), Form("file or mapping")]
    ] = []
    """Patches to the source, which labctl applies in order with `-p1`."""
    module: str | None = None
    """A C file that registers `algorithm`. labctl builds it as a module, or as part of a kernel."""
    parameters: dict[Name, Parameter] = {}
    """The numbers that an experiment may give to the algorithm, each under its name. With `alpha`
    here, a flow can say `algorithm: {name: fast, alpha: 100}`."""
    with_parameters: Name | None = None
    """Another recipe, which labctl uses instead of this one when a flow gives parameters."""

    @model_validator(mode="after")
    def _names_its_algorithm(self) -> "RecipeFile":
        if (self.module or self.parameters) and not self.algorithm:
            raise ValueError("add 'algorithm: NAME', with the name that the code registers")
        if self.module and len(self.algorithm or "") > _LONGEST_ALGORITHM:
            raise ValueError(
                f"shorten 'algorithm' to Linux's limit of {_LONGEST_ALGORITHM} letters"
            )
        return self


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
    module: Path | None = None
    parameters: dict[str, Parameter] = field(default_factory=dict)
    with_parameters: str | None = None
    code: bytes = field(default=b"", repr=False)
    """The C file as it was when the recipe was read, so that an edit cannot enter a run."""
    uses_internals: bool = False
    """Whether a build has shown that its C file needs more of Linux than a module gets."""

    @property
    def code_sha256(self) -> str:
        return hashlib.sha256(self.code).hexdigest()

    @property
    def modules(self) -> dict[str, str]:
        """Its C file, if any, by the algorithm that it registers."""
        return {self.algorithm: str(self.module)} if self.algorithm and self.module else {}

    @property
    def is_plain(self) -> bool:
        """Whether it only adds an algorithm, and so leaves the others as they are."""
        # A user's C file may bear the name of an algorithm that another kernel offers.
        shipped = (locations.SHIPPED / locations.KERNELS).resolve()
        own_code = self.module and self.module.parent != shipped
        return not (self.changes_linux or own_code)

    @property
    def is_loadable(self) -> bool:
        """Whether it is a C file that any kernel can take as a module."""
        return self.module is not None and not self.changes_linux and not self.uses_internals

    @property
    def changes_linux(self) -> bool:
        """Whether Linux's own algorithms may behave otherwise on its kernel."""
        adds_only = all(option.startswith("CONFIG_TCP_CONG_") for option in self.config)
        return bool(self.patches or self.source or not adds_only)

    def collides_with(self, other: "Recipe") -> bool:
        """Whether both are C files, which claim one name or one sysctl."""
        ours, theirs = (
            {recipe.algorithm, *(each.sysctl for each in recipe.parameters.values())}
            for recipe in (self, other)
        )
        return bool(self.module and other.module and ours & theirs)


def read_recipe(path: Path) -> Recipe:
    document = read_table(path)
    recipe = validate(RecipeFile, document)

    def beside(name: str, *location: str | int) -> Path:
        file = locations.from_folder(path.parent, name).absolute()
        if not os.path.isfile(file):  # noqa: PTH113 - Path.is_file raises on an overlong name
            origin = origin_of(document, location)
            raise origin.error(f"there is no file {file}; give its path from the recipe's folder")
        return file.resolve()

    patches = [
        Patch(file=str(beside(patch.file, "patches", index)), before=patch.before)
        for index, patch in enumerate(recipe.patches)
    ]
    module = beside(recipe.module, "module") if recipe.module else None
    if module and not re.fullmatch(r"[A-Za-z0-9_-]+\.c", module.name):
        raise origin_of(document, ["module"]).error(
            "name one C file, in letters, digits, '_' and '-', such as tcp_mine.c"
        )
    try:
        code = module.read_bytes() if module else b""
    except OSError as error:
        raise origin_of(document, ["module"]).error(
            f"cannot read {module}: {error.strerror}"
        ) from None
    source = recipe.source and recipe.source.relative_to(path.parent)
    return Recipe(
        path.stem.lower(),
        document.origin,
        recipe.description,
        recipe.algorithm,
        source,
        recipe.config,
        patches,
        module,
        recipe.parameters,
        recipe.with_parameters,
        code,
    )


def find_recipe(name: str) -> Recipe:
    path = locations.find(name, locations.KERNELS)
    if path is None:
        cure = suggest(name, locations.named_files(locations.KERNELS))
        raise InputError(f"no kernel recipe is called {name!r}; {cure}")
    return read_recipe(path)


@cache
def shipped_recipes() -> tuple[Recipe, ...]:
    """The plain ones, which can share a kernel."""
    files = sorted((locations.SHIPPED / locations.KERNELS).glob("*.yaml"))
    return tuple(recipe for recipe in map(read_recipe, files) if recipe.is_plain)


class Recipes:
    """The recipes that an experiment may name. Each is read once, when first asked for."""

    def __init__(self) -> None:
        self.files = locations.named_files(locations.KERNELS)
        self.used: dict[str, Recipe] = {}

    def read(self, name: str) -> Recipe:
        if name not in self.used:
            self.used[name] = read_recipe(self.files[name])
        return self.used[name]

    def build_in(self, name: str) -> None:
        """From now on, its C file is no module."""
        self.used[name] = replace(self.read(name), uses_internals=True)

    def kernel_name(self, algorithm: str) -> str:
        """What the kernel calls an algorithm: `highspeed` for `hstcp`."""
        return (self.read(algorithm).algorithm if algorithm in self.files else None) or algorithm

    def tuned(
        self, name: str, parameters: Mapping[str, str | float], origin: Origin | None = None
    ) -> tuple[Recipe | None, dict[str, str]]:
        """The recipe that runs `name` with these parameters, and the sender's sysctls for it.

        Defaults are included. There is no recipe for a name that only the kernel knows.
        """
        refuse = origin.error if origin else InputError
        recipe = self.read(name) if name in self.files else None
        if recipe and parameters and recipe.with_parameters:
            if recipe.with_parameters not in self.files:
                cure = suggest(recipe.with_parameters, self.files)
                raise recipe.origin.error(f"'with_parameters' names no recipe; {cure}")
            recipe = self.read(recipe.with_parameters)
        declared = recipe.parameters if recipe else {}
        for key in parameters:
            if not declared:
                raise refuse(
                    f"'{name}' takes no parameters; remove '{key}', or write a recipe that has it"
                )
            if key not in declared:
                raise refuse(f"'{name}' has no parameter '{key}'; {suggest(key, declared)}")
        sysctls = {}
        for key, parameter in declared.items():
            try:
                sysctls[parameter.sysctl] = parameter.setting(parameters.get(key))
            except ValueError as error:
                raise refuse(f"{key} of '{name}': {error}") from None
        return recipe, sysctls
