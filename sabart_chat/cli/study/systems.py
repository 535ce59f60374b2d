"""Turns the systems that `study create` is given into contestants."""

from collections.abc import Sequence
from pathlib import Path

import click
from msgspec.structs import replace

from sabart_chat.cli.options import expand_systems
from sabart_chat.core.request import Decoding
from sabart_chat.core.variants import System
from sabart_chat.engine.engine import Engine
from sabart_chat.studies.names import checked
from sabart_chat.studies.sampling.contestants import Contestant, Frozen, Generated
from sabart_chat.studies.sampling.prompts import Prompts


def generated(variants: Sequence[str], decoding: Decoding, engine: Engine, control: bool) -> list[Contestant]:
    """Each `VARIANT` or `VARIANT@STRATEGY`, and then the control of the first that has a graph."""
    systems = []
    for text in variants:
        variant, at, strategy = text.rpartition("@")
        if not at or ":" in strategy:  # then any @ is part of a checkpoint's path
            variant, at, strategy = text, "", ""
        own = replace(decoding, strategy=strategy) if at else decoding
        systems += [
            Generated(f"{name}{at}{strategy}", name, own, engine.replies)
            for name in expand_systems([variant])
        ]
    if control:
        first = next((one for one in systems if System.parse(one.system).variant.uses_graph), None)
        if first is None:
            raise click.UsageError("--control needs a variant that has a graph.")
        systems.append(replace(first, name=f"{first.name}+other-graph", retrieve=engine.knowledge.retrieve))
    return list({system.name: system for system in systems}.values())


def outside(files: Sequence[str], reference: bool, prompts: Prompts) -> list[Contestant]:
    """Each `NAME=FILE`, or `FILE`, which is named after itself."""
    systems: list[Contestant] = []
    for text in files:
        name, _, file = text.partition("=")
        if not file or Path(text).is_file():
            name, file = "", text
        path = Path(file).expanduser()
        systems.append(Frozen.from_file(checked("system", name.strip() or path.stem), path, prompts))
    return systems + ([Frozen.reference(prompts)] if reference else [])
