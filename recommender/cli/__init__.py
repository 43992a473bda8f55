"""The `ipt` command. A subcommand is imported only when it runs, so that `ipt --help` is instant."""

import atexit
import errno
import gc
import io
import sys
import warnings
from importlib import import_module
from typing import Any, NoReturn

import click

from ipt_engine.messages.errors import InputError, unknown
from ipt_engine.messages.options import worded
from recommender.cli.console import warning_line
from recommender.cli.flags import as_flag
from recommender.views.printable import printable

# Each command's line in the help. The module of the same name in this package defines it.
_COMMANDS = {
    "suggest": "Say at once how to prepare each column, and why.",
    "search": "Search from the suggestions, and measure the gain.",
    "profile": "Show how a file was read, and its meta-features.",
    "apply": "Transform a file, or predict for it, with a saved sequence.",
    "export": "Write a saved sequence as a stand-alone script.",
    "build": "Build or extend a meta-database.",
    "rules": "Show the learned rules.",
    "map": "Draw the map of attributes.",
    "serve": "Run the HTTP service and its page.",
}
_BAD_INPUT, _INTERRUPTED = 2, 130


class _Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in _COMMANDS:
            raise unknown("command", cmd_name, _COMMANDS)
        defined = vars(import_module(f"{__name__}.{cmd_name}")).values()
        return next(each for each in defined if isinstance(each, click.Command) and each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def main(self, *arguments: Any, **options: Any) -> NoReturn:
        """What the user can mend ends in one line. Anything else is our fault, and keeps its traceback."""
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        warnings.formatwarning = warning_line
        # Importing the libraries makes objects that live to the end, and sweeping them again and again,
        # and once more at exit, is a sixth of a short command's time.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
        try:
            status = super().main(*arguments, **{**options, "standalone_mode": False})
        except click.UsageError as error:
            hint = f" See '{error.ctx.command_path} --help'." if error.ctx else ""
            _refuse(error.format_message() + hint)
        except click.ClickException as error:
            _refuse(error.format_message())
        except InputError as error:
            _refuse(worded(error, as_flag))
        except MemoryError:
            _refuse("There is not enough memory for this table. Try a sample of its rows.")
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            sys.stdout = io.StringIO()  # Or Python would try again at exit to write what is left.
            _refuse(f"Cannot write: {error.strerror}.")
        except click.Abort:
            click.echo("Interrupted.", err=True)
            status = _INTERRUPTED
        sys.exit(status if isinstance(status, int) else 0)


def _refuse(message: str) -> NoReturn:
    click.echo(f"Error: {printable(' '.join(message.splitlines()))}", err=True)
    sys.exit(_BAD_INPUT)


@click.group(
    "ipt",
    cls=_Program,
    invoke_without_command=True,
    subcommand_metavar="COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="ipt-recommender", message="%(package)s %(version)s")
@click.pass_context
def main(context: click.Context) -> None:
    """Says how to preprocess each column of a table for a model, and why.

    Start with: ipt suggest FILE --target COL
    """
    if context.invoked_subcommand is None:
        click.echo(context.get_help())
