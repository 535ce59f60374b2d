"""The `sabart-chat` command: finds a subcommand, and turns a user's mistake into one line."""

import io
import sys
from importlib import import_module
from typing import Any

import click

# Each is the attribute of that name in the module of that name.
COMMANDS = (
    "chat", "compare", "reply", "kb", "sessions", "study",
    "data", "train", "evaluate", "score", "analyze", "doctor",
)  # fmt: skip


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"sabart_chat.cli.{cmd_name}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own_options = {*ctx.help_option_names, "--version"}
        if not ctx.resilient_parsing and (
            not args or (args[0].startswith("-") and args[0] not in own_options)
        ):
            args = ["chat", *args]
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from sabart_chat.core.errors import SabartError
        from sabart_chat.core.text import printable

        try:
            return super().invoke(ctx)
        except SabartError as error:
            raise click.ClickException(printable(str(error))) from None
        except click.exceptions.NoArgsIsHelpError:
            raise
        except click.UsageError as error:
            raise click.UsageError(printable(error.format_message())) from None  # without the usage block
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(printable(f"{where}{error.strerror or error}.")) from None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="sabart-chat")
def cli() -> None:
    """A chatbot whose knowledge you can see, steer and put to the test.

    With no command, it opens the chat.
    """


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # results are UTF-8 in any locale
    cli(prog_name="sabart-chat")
