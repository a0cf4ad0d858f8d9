"""The virtual lab's kernel: one build, to which lab_modules.py adds what a trial needs."""

import hashlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from filelock import FileLock, Timeout

from labctl import locations
from labctl.errors import InputError, LabctlError
from labctl.provision import sources
from labctl.provision.builds import kernel_cache, read_build_log
from labctl.spec.ansible import run_playbook
from labctl.spec.inventory import VIRTUAL
from labctl.spec.recipe import Patch, Recipe, Source, read_recipe, shipped_recipes
from labctl.store.durable import write_atomically

BUILD_NOTICE = "Building the virtual lab's kernel, once: about 3 minutes on 2 cores."
_EXPECTED_OBJECTS = 710

BuildProgress = Callable[[str, float], None]
"""Told the current stage, and the share of the build that is done."""


@dataclass(frozen=True)
class KernelRequest:
    source: Source | None
    options: dict[str, str]
    patches: list[Patch]
    algorithms: set[str]
    modules: dict[str, str] = field(default_factory=dict)
    """The C files to build in, by algorithm."""
    may_need_drivers: bool = True
    """A user's recipe may ask for any, such as the disk driver of the user's real hosts."""

    @classmethod
    def of(cls, recipes: Iterable[Recipe], source: Source | None) -> "KernelRequest":
        """The lab's needs, with all of `recipes` built in. Their source wins over `source`."""
        base = read_recipe(locations.SHIPPED / locations.KERNELS / "virtual" / "lab.yaml")
        own = [recipe for recipe in recipes if not is_in_usual_kernel(recipe)]
        with_source = [recipe for recipe in own if recipe.source]
        for other in with_source[1:]:
            if other.source != with_source[0].source:
                raise other.origin.error(
                    f"its source differs from that of '{with_source[0].name}', and the virtual "
                    "lab runs one kernel; give both the same source"
                )
        shipped = {key: "m" for recipe in shipped_recipes() for key in recipe.config}
        options = shipped | base.config
        for recipe in own:
            options |= {key: "y" if value == "m" else value for key, value in recipe.config.items()}
        patches = {patch.file: patch for recipe in (base, *own) for patch in recipe.patches}
        source = with_source[0].source if with_source else source
        if source and source.path and not Path(source.path).exists():
            raise InputError(f"the kernel source {source.path} does not exist; correct its path")
        algorithms = usual_algorithms() | {recipe.algorithm for recipe in own if recipe.algorithm}
        modules = {name: file for recipe in own for name, file in recipe.modules.items()}
        return cls(source, options, list(patches.values()), algorithms, modules, bool(own))

    def with_qdiscs(self, modules: Iterable[str]) -> "KernelRequest":
        """Those that lab.yaml does not know are built in: sch_pie for CONFIG_NET_SCH_PIE."""
        wanted = {f"CONFIG_NET_{module.upper()}": "y" for module in sorted(modules)}
        return replace(self, options=wanted | self.options)

    def cached(self) -> Path | None:
        """The kernel's image, if this request has been built."""
        memo = self._memo()
        image = kernel_cache() / memo.read_text().strip() / "linux" if memo.is_file() else None
        return image if image and image.is_file() else None

    def build(self, progress: BuildProgress) -> Path:
        memo = self._memo()
        memo.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(memo.with_suffix(".lock"))
        while not _acquire(lock):
            progress("waiting for another build", 0)
        try:
            return self.cached() or self._build(memo, progress)
        finally:
            lock.release()

    def _build(self, memo: Path, progress: BuildProgress) -> Path:
        with tempfile.TemporaryDirectory(prefix="labctl-") as scratch:
            workspace = Path(scratch)
            variables = {
                "kernel_build_source": self.source.model_dump(exclude_none=True)
                if self.source
                else {},
                "kernel_build_options": self.options,
                "kernel_build_patches": [p.model_dump(exclude_none=True) for p in self.patches],
                "kernel_build_modules": self.modules,
                "kernel_build_unpack_drivers": self.may_need_drivers,
                "kernel_build_cache": str(kernel_cache()),
                "kernel_build_workspace": scratch,
                "ansible_remote_tmp": scratch,  # the account may have no home to write in
                "kernel_build_owner": os.getpid(),
            }
            try:
                run_playbook(
                    "build-kernel.yaml", VIRTUAL, variables, lambda: progress(*_stage(workspace))
                )
            except LabctlError as error:
                raise LabctlError(f"the kernel was not built. {error}") from None
            key = (workspace / "result").read_text().strip()
        write_atomically(memo, key)
        progress("built", 1)
        return kernel_cache() / key / "linux"

    def _memo(self) -> Path:
        """Names the build that this request led to, which spares unpacking the source again."""
        return kernel_cache() / "requests" / self.digest()

    def digest(self) -> str:
        patches = [(Path(patch.file).read_bytes().hex(), patch.before) for patch in self.patches]
        modules = {name: Path(file).read_bytes().hex() for name, file in self.modules.items()}
        parts = [_fingerprint(self.source), self.options, patches, modules]
        request = json.dumps(parts, sort_keys=True)
        return hashlib.sha256(request.encode()).hexdigest()[:32]


def usual_algorithms() -> set[str]:
    return {recipe.algorithm for recipe in shipped_recipes() if recipe.algorithm}


def is_in_usual_kernel(recipe: Recipe) -> bool:
    """Whether it asks for nothing that the shipped recipes do not."""
    usual = {option for each in shipped_recipes() for option in each.config}
    return recipe.is_plain and all(o in usual and v != "n" for o, v in recipe.config.items())


def _acquire(lock: FileLock) -> bool:
    try:
        lock.acquire(timeout=0.5)
    except Timeout:
        return False
    return True


def _fingerprint(source: Source | None) -> str:
    """Changes whenever the source may have changed; the build then compares its content."""
    if source and source.sha256:
        return source.sha256
    if source and source.path:
        files = sources.files_of(Path(source.path))
    else:
        files = sources.packaged(source.package if source else None)[-1:]
    stats = sorted((str(path), path.stat().st_ctime_ns) for path in files)
    return repr(stats)


def _stage(workspace: Path) -> tuple[str, float]:
    stage, compiled = read_build_log(workspace / "log")
    return stage, min(compiled / _EXPECTED_OBJECTS, 0.99)
