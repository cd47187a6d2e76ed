"""Rules for the source as a whole, which no single module can hold."""

import ast
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

SOURCE = Path(__file__).parents[1] / "src" / "regimes"
TREES = {path.relative_to(SOURCE).as_posix(): ast.parse(path.read_text("utf-8")) for path in SOURCE.rglob("*.py")}


def names_in(*nodes):
    """The names that running these nodes looks up. Annotations are not run."""
    found = set()
    for node in nodes:
        if isinstance(node, ast.Name):
            found.add(node.id)
        skipped = getattr(node, "annotation", None), getattr(node, "returns", None)
        found |= names_in(*(child for child in ast.iter_child_nodes(node) if child not in skipped))
    return found


def unwatched_by_kernels(tree):
    """For each kernel, what it takes from our other modules, directly or through its own module's names."""
    foreign, uses, kernels = set(), {}, []
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("regimes"):
            foreign |= {alias.asname or alias.name for alias in node.names}
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            uses |= dict.fromkeys(names_in(*targets), names_in(node.value))
        elif isinstance(node, ast.FunctionDef):
            own = {each.arg for each in node.args.args}
            own |= {
                each.id
                for each in ast.walk(node)
                if isinstance(getattr(each, "ctx", None), ast.Store) and hasattr(each, "id")
            }
            uses[node.name] = names_in(*node.body, *node.args.defaults) - own
            kernels += [node.name] * bool({"kernel", "numba", "njit"} & names_in(*node.decorator_list))
    found = {}
    for kernel in kernels:
        reached = {kernel}
        while more := set().union(*(uses.get(name, ()) for name in reached)) - reached:
            reached |= more
        if reached & foreign:
            found[kernel] = reached & foreign
    return found


def test_no_cached_kernel_depends_on_another_file():
    """Numba freezes globals into the compiled code, and renews its cache only when the kernel's own file changes."""
    assert {file: found for file, tree in TREES.items() if (found := unwatched_by_kernels(tree))} == {}


def test_a_constant_that_is_made_from_another_files_is_noticed():
    source = "from regimes.a import FAR, Floats\nTWICE = 2 * FAR\n@kernel\ndef clip(x: Floats): return min(x, TWICE)"
    assert unwatched_by_kernels(ast.parse(source)) == {"clip": {"FAR"}}


def test_no_class_name_is_used_twice():
    files = defaultdict(list)
    for file, tree in TREES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                files[node.name.lstrip("_")].append(file)
    assert {name: own for name, own in files.items() if len(own) > 1} == {}


def test_there_is_no_import_circle():
    graph = grimp.build_graph("regimes", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(TopologicalSorter(imports).static_order())) == len(TREES)


def test_a_folder_can_be_taken_in_at_a_glance():
    sizes = {folder: len(list(folder.glob("[!_]*.py"))) for folder in SOURCE.glob("**/")}
    assert {folder.name: size for folder, size in sizes.items() if size > 16} == {}
