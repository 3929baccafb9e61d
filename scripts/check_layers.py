#!/usr/bin/env python3
"""Checks that each folder of src/ reaches only the folders that it may, and that no files depend on each other.

A folder reaches what its files include, and what those headers include in turn. A circle may be one of includes, or
one of calls, which is seen in the symbols that the object files define and use.

Only normalize/ and the collecting stage of a topic may reach the session. The printing stage of a topic sees only an
answer, so it may reach nothing of the pass. A stage is known by its path: collect* or print*, as a file or a folder.
"""
import argparse
import re
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path

# Besides these, a folder may include itself and base.
MAY_INCLUDE: dict[str, str] = {
    "base": "",
    "io": "",
    "model": "",
    "event": "",
    "decode": "io event unwind",
    "symbols": "io",
    "unwind": "io symbols",
    "record": "io event decode symbols unwind",
    "names": "model",
    "table": "",
    "normalize": "io event symbols model names",
    "transform": "model names",
    "import": "io record model names",
    "profiles": "io record event symbols model names normalize transform",
    "topics": "io record event symbols model names normalize transform profiles table",
    "write": "io record event symbols model names normalize transform profiles table topics",
    "pipeline": "io record model names event decode symbols unwind normalize transform import profiles table topics "
                "write",
    "fleet": "io record model names event symbols normalize transform import profiles table topics write pipeline",
    "cli": "io model names event symbols record normalize transform write profiles topics table pipeline fleet",
}

SESSION = Path("normalize/session/session.h")
HIDDEN_FROM_PRINTING = {"normalize", "profiles"}

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)[">]')

# From each file, named from the source folder, to the files that it depends on.
Graph = dict[Path, set[Path]]


def included_names(path: Path, opening_marks: str = '"<') -> list[Path]:
    lines = path.read_text(encoding="utf-8").splitlines()
    return [Path(match[2]) for line in lines if (match := INCLUDE.match(line)) and match[1] in opening_marks]


def include_graph(source: Path, files: list[Path]) -> Graph:
    return {file: set(included_names(source / file)).intersection(files) for file in files}


def call_graph(objects: Path, files: list[Path]) -> Graph:
    definers: dict[str, Path] = {}
    uses: dict[Path, list[str]] = {file: [] for file in files if file.suffix == ".c"}
    for file, used in uses.items():
        compiled = objects / file.with_suffix(".o")
        if not compiled.is_file():
            sys.exit(f"{compiled} is missing; `make lint` builds it")
        listing = subprocess.check_output(["nm", "--extern-only", "--portability", compiled], text=True)
        for line in listing.splitlines():
            symbol, kind = line.split()[:2]
            if kind == "U":
                used.append(symbol)
            else:
                definers[symbol] = file
    return {file: {definers[symbol] for symbol in used if symbol in definers} for file, used in uses.items()}


def routes_from(graph: Graph, start: Path) -> dict[Path, list[Path]]:
    """Gives a shortest route to each file that `start` leads to. It has `start` itself only if that is in a circle."""
    routes: dict[Path, list[Path]] = {}
    waiting = deque([[start]])
    while waiting:
        route = waiting.popleft()
        for target in sorted(graph[route[-1]]):
            if target not in routes:
                routes[target] = [*route, target]
                waiting.append(routes[target])
    return routes


def describe(route: list[Path]) -> str:
    return " -> ".join(str(step) for step in route)


def naming_faults(source: Path, files: list[Path]) -> Iterator[str]:
    """Finds includes that the graph would miss, because they are relative to the including file."""
    for file in files:
        for name in included_names(source / file, opening_marks='"'):
            if ".." in name.parts or file.parent / name in files:
                yield f"{source / file}: name {name} by its path from {source}/"


def layer_faults(source: Path, includes: Graph) -> Iterator[str]:
    for file in includes:
        layer = file.parts[0]
        if layer not in MAY_INCLUDE:
            yield f"{source / file}: {layer} is not in the table of layers"
            continue
        allowed = {layer, "base", *MAY_INCLUDE[layer].split()}
        reported: set[str] = set()
        for target, route in routes_from(includes, file).items():
            reached = target.parts[0]
            if reached not in allowed and reached not in reported:
                reported.add(reached)
                yield f"{source / file}: {layer}/ may not reach {reached}/: {describe(route)}"


def is_in_stage(file: Path, stage: str) -> bool:
    return file.parts[0] == "topics" and len(file.parts) > 2 and file.parts[2].startswith(stage)


def stage_faults(source: Path, includes: Graph) -> Iterator[str]:
    for file in includes:
        routes = routes_from(includes, file)
        if SESSION in routes and file.parts[0] != "normalize" and not is_in_stage(file, "collect"):
            yield f"{source / file}: only collecting may reach the session: {describe(routes[SESSION])}"
        elif is_in_stage(file, "print"):
            hidden = [route for target, route in routes.items()
                      if target.parts[0] in HIDDEN_FROM_PRINTING or is_in_stage(target, "collect")]
            if hidden:
                yield f"{source / file}: printing may reach only its answer: {describe(hidden[0])}"


def circles(graph: Graph, verb: str) -> Iterator[str]:
    reported: set[Path] = set()
    for file in graph:
        circle = routes_from(graph, file).get(file)
        if circle and file not in reported:
            reported.update(circle)
            yield f"these files {verb} each other: {describe(circle)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", type=Path, default=Path("src"))
    parser.add_argument("--objects", type=Path, help="the folder of its object files; without it, calls are not seen")
    arguments = parser.parse_args()
    source: Path = arguments.source
    files = sorted(path.relative_to(source) for path in source.rglob("*.[ch]"))
    if not files:
        sys.exit(f"no C files in {source}")
    includes = include_graph(source, files)
    calls = call_graph(arguments.objects, files) if arguments.objects else {}
    found = [*naming_faults(source, files), *layer_faults(source, includes), *stage_faults(source, includes),
             *circles(includes, "include"), *circles(calls, "call")]
    for message in found:
        print(message, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
