"""The memory in a browser."""

from __future__ import annotations

import click

from afterwit.cli import output
from afterwit.cli.command import Call, command
from afterwit.system import programs


@command("ui")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="N",
    help="Any free one unless given.",
)
@click.option("--no-open", is_flag=True, help="Only print the address.")
def ui(call: Call, port: int, no_open: bool) -> None:
    """See and steer the memory, dreams and turns in a browser.

    It runs until you press Ctrl-C. Only this machine can reach it, and only with the address that
    is printed.

    \b
    Example:
      afterwit ui
    """
    from afterwit.web.app import serve  # Slow to load, which `--help` should not be.

    def announce(url: str) -> None:
        call.report({"url": url}, [url])
        output.notice("Ctrl-C stops it.")
        if not no_open:
            with programs.keeping_to_path():
                click.launch(url)

    serve(call.memory, port, announce)
