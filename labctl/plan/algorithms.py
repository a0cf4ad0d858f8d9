"""Each flow's congestion control, with its parameters and the kernel that it needs."""

from typing import Any

from labctl.parts import registry
from labctl.parts.tool import Tool
from labctl.plan.flow import Flow
from labctl.spec.experiment import Cell
from labctl.spec.recipe import Recipes
from labctl.spec.validation import suggest


def choose(cell: Cell, index: int, recipes: Recipes) -> dict[str, Any]:
    """The fields of a Flow that describe its algorithm."""
    asked = cell.settings.flows[index].algorithm
    if tool := _with_own_algorithms(cell, index):
        return {"algorithm": _own_algorithm(cell, index, tool), "kernel_algorithm": None}
    if asked is None:
        return {"algorithm": None, "kernel_algorithm": None}
    origin = cell.origin("flows", index, "algorithm")
    recipe, sysctls = recipes.tuned(asked.name, asked.parameters, origin)
    name, declared = (recipe.name, recipe.parameters) if recipe else (asked.name, {})
    return {
        "algorithm": name,
        "kernel_algorithm": recipes.kernel_name(name),
        "parameters": {key: asked.parameters.get(key, declared[key].default) for key in declared},
        "sysctls": sysctls,
    }


def recipe_name(flow: Flow) -> str:
    """Of the recipe that its algorithm may have. A program's own, such as QUIC's, has none."""
    return flow.algorithm if flow.algorithm and flow.kernel_algorithm else ""


def _with_own_algorithms(cell: Cell, index: int) -> Tool | None:
    flow, tools = cell.settings.flows[index], registry.all_of(Tool)
    fitting = (t for t in tools.values() if t.is_default and flow.protocol in t.protocols)
    tool = tools[flow.tool] if flow.tool else next(fitting, None)
    return tool if tool and tool.algorithms else None


def _own_algorithm(cell: Cell, index: int, tool: Tool) -> str:
    asked, origin = cell.settings.flows[index].algorithm, cell.origin("flows", index, "algorithm")
    if asked is None:
        return tool.algorithms[0]
    if asked.name not in tool.algorithms:
        cure = suggest(asked.name, tool.algorithms)
        raise origin.error(f"{tool.name} has no algorithm '{asked.name}'; {cure}")
    if asked.parameters:
        raise origin.error(f"{tool.name}'s algorithms have no parameters; write the name alone")
    return asked.name


def refuse_rival_parameters(cell: Cell, flows: list[Flow]) -> None:
    chosen: dict[tuple[str, str], str] = {}
    for flow in flows:
        origin = cell.origin("flows", flow.index, "algorithm")
        for key, value in flow.sysctls.items():
            if cell.settings.tuning.sysctl.get(key, value) != value:
                raise origin.error(f"'tuning' sets {key} too; give it here alone, as a parameter")
            if chosen.setdefault((flow.sender, key), value) != value:
                raise origin.error(
                    f"a host has one set of parameters for {flow.algorithm}, and another flow of "
                    f"{flow.sender} has others; send this one from another host"
                )


def kernels(cell: Cell, flows: list[Flow], recipes: Recipes) -> dict[str, str]:
    """The recipe whose kernel each host must run, if any. A C file alone needs none."""
    kernels = {}
    endpoints = {host for flow in flows for host in (flow.sender, flow.receiver)}
    for name, host in cell.settings.hosts.items():
        if name not in endpoints:
            raise cell.origin("hosts", name).error(
                f"no flow has this host; {suggest(name, endpoints)}"
            )
        if host.kernel and host.kernel not in recipes.files:
            cure = suggest(host.kernel, recipes.files)
            raise cell.origin("hosts", name, "kernel").error(f"no such recipe; {cure}")
        if host.kernel:
            recipes.read(host.kernel)
            kernels[name] = host.kernel
    named = set(kernels)
    for index, flow in enumerate(flows):
        # Another kernel's algorithm of the same name would lack the recipe's changes.
        recipe = recipes.used.get(recipe_name(flow))
        if recipe is None or recipe.is_plain:
            continue
        siblings = {recipe_name(f) for f in flows if f.sender == flow.sender} - {""}
        others = {recipes.kernel_name(name) for name in siblings - {recipe.name}}
        namesake = flow.sender not in named and recipe.algorithm in others
        origin = cell.origin("flows", index, "algorithm")
        if recipe.is_loadable:
            if namesake:
                raise origin.error(
                    f"another flow of {flow.sender} has other code called {recipe.algorithm}; "
                    "give this one its own name, or send it from another host"
                )
        elif namesake or kernels.setdefault(flow.sender, recipe.name) != recipe.name:
            raise origin.error(
                f"needs a kernel of its own, which all of {flow.sender}'s flows would get; "
                "send it from another host"
            )
    _refuse_collisions(cell, flows, recipes, kernels)
    return kernels


def _refuse_collisions(
    cell: Cell, flows: list[Flow], recipes: Recipes, kernels: dict[str, str]
) -> None:
    """Of the C files that one host would hold at once."""
    held = {host: [recipes.read(name)] for host, name in kernels.items()}
    for index, flow in enumerate(flows):
        recipe = recipes.used.get(recipe_name(flow))
        if recipe is None or not recipe.is_loadable:
            continue
        kernel = recipes.used.get(kernels.get(flow.sender, ""))
        if recipe.is_plain and kernel and recipe.algorithm in kernel.modules:
            continue  # a kernel that is asked for may bring its own version of a shipped file
        for other in held.setdefault(flow.sender, []):
            if other.name != recipe.name and recipe.collides_with(other):
                raise cell.origin("flows", index, "algorithm").error(
                    f"'{recipe.name}' shares its name or a sysctl with '{other.name}', which "
                    f"{flow.sender} has too; give it its own, or send it from another host"
                )
        held[flow.sender].append(recipe)
