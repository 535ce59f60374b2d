"""Options that several commands share."""

import functools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from sabart_chat.core.paths import shipped_checkpoint
from sabart_chat.core.request import STRATEGIES, Decoding
from sabart_chat.core.variants import VARIANTS, System

EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
out_option = click.option(
    "-o", "--out", type=click.Path(dir_okay=False, path_type=Path), help="A file, in place of stdout."
)
kb_option = click.option("--kb", metavar="NAME", help="A knowledge base, in place of the one in use.")
backend_option = click.option(
    "--backend",
    type=click.Choice(["auto", "onnx", "torch"]),
    default="auto",
    help="auto is onnx for BART on a CPU, and torch otherwise.",
)


def with_options(options: Sequence[Callable[..., Any]], command: Callable[..., Any]) -> Callable[..., Any]:
    """Apply option decorators so that help lists them in the order given."""
    return functools.reduce(lambda inner, option: option(inner), reversed(options), command)


def systems_option(*default: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`--variant`, repeatable. The command gets `systems`: distinct names, with "all" spelt out."""
    return click.option(
        "--variant",
        "systems",
        multiple=True,
        default=default,
        metavar="VARIANT",
        callback=lambda ctx, param, names: expand_systems(names),
        shell_complete=lambda ctx, param, typed: [name for name in VARIANTS if name.startswith(typed)],
        help=f"{', '.join(VARIANTS)} or all; PATH:VARIANT for another checkpoint. Repeatable.",
    )


def expand_systems(names: Sequence[str]) -> list[str]:
    from sabart_chat.core.checkpoint import Checkpoint

    expanded: list[str] = []
    for name in names:
        folder, colon, variant = name.rpartition(":")
        if variant.lower() != "all":
            expanded.append(System.parse(name).name)
        else:
            variants = Checkpoint.open(
                Path(folder).expanduser() if folder else shipped_checkpoint()
            ).config.variants
            expanded += [f"{folder}{colon}{variant}" for variant in variants]
    return list(dict.fromkeys(expanded))


def decoding_options(
    strategy: str = Decoding().strategy,
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """`--decoding` and its settings. The command gets `decoding`, a `Decoding`, and its seed is `--seed`."""
    defaults = Decoding()
    strategies = "; ".join(f"{name}: {summary}" for name, summary in STRATEGIES.items())
    options = [
        click.option(
            "--decoding",
            "strategy",
            type=click.Choice(list(STRATEGIES)),
            default=strategy,
            help=f"{strategies}.",
        ),
        click.option("--beams", default=defaults.beams, help="The width of beam search."),
        click.option("--min-tokens", default=defaults.min_tokens, help="The shortest reply."),
        click.option("--max-tokens", default=defaults.max_tokens, help="The longest reply."),
        click.option("--temperature", default=defaults.temperature, help="For sampling."),
        click.option("--top-p", default=defaults.top_p, help="For sampling."),
        click.option("--seed", default=defaults.seed, help="For everything that is drawn at random."),
    ]

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def with_decoding(**arguments: Any) -> Any:
            settings = {name: arguments.pop(name) for name in Decoding.__struct_fields__}
            return command(decoding=Decoding(**settings), **arguments)

        return with_options(options, with_decoding)

    return decorate
