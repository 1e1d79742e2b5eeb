"""One run of the command: decide what kind of build it asks for, and turn faults into an exit status."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable

from hipc.base.diagnostics import CompileError, HostFailure
from hipc.base.source import encode
from hipc.base.version import __version__
from hipc.command import architectures, flags, outputs, rendering
from hipc.command.flags import Request
from hipc.command.outputs import STANDARD_STREAM
from hipc.options import UsageError
from hipc.runtime.errors import LaunchError

SUCCESS, INPUT_FAULT, USAGE_FAULT = 0, 1, 2

_QUERIES: dict[str, Callable[[], str]] = {
    "help": lambda: flags.HELP,
    "version": lambda: f"hipc {__version__}\n",
    "architectures": architectures.listing,
    "cmake": lambda: os.path.join(os.path.dirname(os.path.dirname(__file__)), "cmake") + "\n",
}
_DEVICE_SUFFIXES = (".hsaco", ".co", ".ptx", ".spv", ".cubin", ".fatbin")


def execute(arguments: list[str]) -> int:
    try:
        request = flags.parse(arguments)
        return _carry_out(request)
    except UsageError as error:
        rendering.say("error", str(error))
        return USAGE_FAULT
    except CompileError as error:
        shown = [each for each in error.diagnostics if each.severity != "warning" or not request.hide_warnings]
        rendering.show(shown)
    except LaunchError as error:  # the runtime could not be built
        rendering.say("error", str(error))
    except HostFailure:
        pass
    except OSError as error:
        if error.errno != errno.EPIPE:  # a reader such as `head` has seen enough
            rendering.say("error", f"cannot write '{error.filename}': {error.strerror}")
    return INPUT_FAULT


def _carry_out(request: Request) -> int:
    """Each kind of build is imported only when it is needed, since start-up is much of a small one's time."""
    if request.query:
        outputs.write({STANDARD_STREAM: encode(_QUERIES[request.query]())})
    elif _wants_program(request):
        from hipc.command import programs

        return programs.build(request)
    else:
        from hipc.command import device_code

        outputs.write(device_code.build(request))
    return SUCCESS


def _wants_program(request: Request) -> bool:
    output = request.output or ""
    names_device_code = output == STANDARD_STREAM or output.endswith(_DEVICE_SUFFIXES)
    if names_device_code or request.device_only or request.wants_ptx or request.report or request.emit != "binary":
        if request.runs:
            raise UsageError("'hipc run' builds a whole program, but this command asks for device code alone")
        return False
    links = (
        len(request.inputs) > 1
        or request.inputs[0].endswith((".o", ".a"))
        or request.device_link_only
        or request.archive
    )
    return bool(output) or request.compile_only or request.runs or links
