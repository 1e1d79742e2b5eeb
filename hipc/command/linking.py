"""Links a program's objects with the runtime, after linking any relocatable device code that they hold."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from hipc.command import rendering
from hipc.command.workspace import Workspace
from hipc.host import assembly, libraries
from hipc.host.toolchain import Job
from hipc.options import UsageError, configure
from hipc.runtime.linking import link_inputs

if TYPE_CHECKING:
    from hipc.binary import Binary


def link(workspace: Workspace, objects: Mapping[str, str], output: str) -> None:
    """`objects` has the object file of each source file on the command line."""
    request, inputs = workspace.request, []
    for item in request.link_order:
        if not (item.startswith("-l") and item[2:] in libraries.REPLACED):
            inputs.append(objects.get(item) or objects.get(item.removeprefix("./"), item))
    contents = {path: _read(path) for path in _files(inputs)}
    inputs += _for_vendors_libraries(workspace, contents)
    relocatable = {path: data for path, data in contents.items() if assembly.RELOCATABLE_SECTION.encode() in data}
    if relocatable:
        inputs.append(_image_object(workspace, _linked_device_code(workspace, relocatable)))
    elif _mentions(contents, "cuda") and not _mentions(contents, assembly.FILE_TABLE):
        inputs.append(_choice_of_device(workspace))
    kind = ["-shared"] if request.shared else []
    runtime = link_inputs(workspace.compiler, workspace.folder)
    Job([*workspace.compiler, *request.host_flags, *kind, *inputs, *runtime, "-o", output]).finish()


def _for_vendors_libraries(workspace: Workspace, contents: Mapping[str, bytes]) -> list[str]:
    """The flags that find them in the toolkit, as nvcc does unasked. Refuses those that the program cannot use."""
    names = [item[2:] for item in workspace.request.link_order if item.startswith("-l")]
    is_wanted = any(map(libraries.nvidia_library, names))
    on_nvidia = is_wanted and _is_for_nvidia(workspace, contents)
    for name in names:
        if reason := libraries.refusal(name, on_nvidia):
            raise UsageError(f"cannot link '-l{name}': {reason}")
    folder = libraries.toolkit_folder("lib64") if is_wanted else None
    return [f"-L{folder}"] if folder else []


def _is_for_nvidia(workspace: Workspace, contents: Mapping[str, bytes]) -> bool:
    if _mentions(contents, assembly.FILE_TABLE):
        return _mentions(contents, assembly.NVIDIA_MARK)
    return configure(workspace.request.options(workspace.architectures[0]), "cuda").target.family == "nvptx"


def _files(inputs: list[str]) -> Iterator[str]:
    """The objects and libraries that hipc may have built: those that are named, or lie in a folder that is."""
    folders = [item[2:] for item in inputs if item.startswith("-L")]
    for item in inputs:
        if item.startswith("-l"):
            if libraries.nvidia_library(item[2:]):  # hundreds of megabytes, and none of them hipc's
                continue
            names = [item[3:]] if item.startswith("-l:") else [f"lib{item[2:]}.so", f"lib{item[2:]}.a"]
            paths = (os.path.join(folder, name) for folder in folders for name in names)
            if found := next(filter(os.path.isfile, paths), None):
                yield found
        elif not item.startswith("-"):
            yield item


def _mentions(contents: Mapping[str, bytes], text: str) -> bool:
    return any(text.encode() in data for data in contents.values())


def _read(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _linked_device_code(workspace: Workspace, contents: Mapping[str, bytes]) -> list[Binary]:
    """One binary for each architecture that the files were compiled for."""
    from hipc.driver import Linking
    from hipc.link.container import Relocatable, unpack

    by_arch: dict[object, list[Relocatable]] = {}
    for path, data in contents.items():
        for file in unpack(data, path):
            by_arch.setdefault((file.configuration.target.name, file.configuration.features), []).append(file)
    sources = {tuple(file.module.where.source.name for file in files) for files in by_arch.values()}
    if len(sources) > 1:
        raise UsageError("files whose device code is linked must all be compiled for the same architectures")
    binaries = [Linking(files).binary() for files in by_arch.values()]
    rendering.warn(workspace.request, [warning for binary in binaries for warning in binary.warnings])
    return binaries


def _image_object(workspace: Workspace, binaries: list[Binary]) -> str:
    from hipc.runtime.images import pack

    image, output = workspace.write("image", pack(binaries, workspace.compiler)), workspace.path("o")
    workspace.assemble(assembly.image(assembly.LINKED_IMAGE, image), output)
    return output


def _choice_of_device(workspace: Workspace) -> str:
    """An empty CUDA file's object, which tells the runtime of a program with no other which device to use."""
    from hipc.command.objects import compile_all

    output = workspace.path("o")
    compile_all(workspace, {workspace.write("cu", b"\n"): output})
    return output
