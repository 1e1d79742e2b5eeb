"""Messages on standard error: plain text in a pipe, and drawn by rich on a terminal.

Users' text reaches rich only inside `Text` objects, so nothing in it is ever read as markup.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from hipc.base.diagnostics import CompileError, Diagnostic, printable
from hipc.command.flags import Request

PROGRESS_DELAY = 1.0  # seconds

_STYLES = {"error": "bold red", "warning": "bold magenta", "note": "bold cyan"}

Line = list[tuple[str, str]]  # pieces of text, each with its style


def show(diagnostics: Iterable[Diagnostic]) -> None:
    _print([line for diagnostic in diagnostics for line in _lines(diagnostic)])


def say(severity: str, message: str) -> None:
    """A message that has no place in a source file."""
    _print([_heading("hipc", severity, message)])


def note(request: Request, message: str) -> None:
    if not request.hide_warnings:
        say("note", message)


def warn(request: Request, warnings: Iterable[Diagnostic]) -> None:
    """Show each warning once, or raise them as errors, as the flags ask."""
    distinct = dict.fromkeys(warnings)
    if not distinct or request.hide_warnings:
        return
    if request.warnings_are_errors:
        raise CompileError(each._replace(severity="error", message=f"{each.message} [-Werror]") for each in distinct)
    show(distinct)


@contextmanager
def progress(activity: str) -> Iterator[None]:
    """Show a spinner on a terminal if the block takes long. A quick one never waits for rich to be imported."""
    if not sys.stderr.isatty():
        yield
        return
    from threading import Event, Thread

    done = Event()

    def spin() -> None:
        if not done.wait(PROGRESS_DELAY):
            from rich.console import Console
            from rich.text import Text

            with Console(stderr=True).status(Text(printable(activity))):
                done.wait()

    spinner = Thread(target=spin)
    spinner.start()
    try:
        yield
    finally:
        done.set()
        spinner.join()


def _heading(place: str, severity: str, message: str) -> Line:
    emphasis = "" if severity == "note" else "bold"
    return [(f"{printable(place)}: ", "bold"), (f"{severity}: ", _STYLES[severity]), (printable(message), emphasis)]


def _lines(diagnostic: Diagnostic) -> Iterator[Line]:
    yield _heading(f"{diagnostic.file}:{diagnostic.line}:{diagnostic.column}", diagnostic.severity, diagnostic.message)
    if diagnostic.source_line:
        text, caret = diagnostic.excerpt
        yield from ([(f"  {text}", "")], [(f"  {caret}", "bold green")])
    for each in diagnostic.notes:
        yield from _lines(each)


def _print(lines: list[Line]) -> None:
    # A lone note is all that a clean compile can print, and is not worth the import.
    styles = {style for line in lines for _, style in line}
    if sys.stderr.isatty() and styles & {_STYLES["error"], _STYLES["warning"]}:
        from rich.console import Console
        from rich.text import Text

        console = Console(stderr=True, soft_wrap=True)
        for line in lines:
            console.print(Text.assemble(*line))
    else:
        sys.stderr.writelines("".join(text for text, _ in line) + "\n" for line in lines)
    sys.stderr.flush()
