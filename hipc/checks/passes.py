"""The order of the checker's passes."""

from __future__ import annotations

import os

from hipc import ir
from hipc.checks import (
    arithmetic,
    barriers,
    bounds,
    copies,
    masks,
    members,
    proofs,
    races,
    shadow_hooks,
    tags,
    undefined,
)
from hipc.checks.footprints import footprints
from hipc.checks.instrument import instrument
from hipc.checks.objects import Objects
from hipc.simt.program import Program
from hipc.targets import Configuration


def checked_program(module: ir.Module, configuration: Configuration) -> Program:
    """Cut a flattened module's kernels into regions, and add the checks that the configuration asks for."""
    if configuration.checks == "none":
        program = Program(module, configuration.warp_size)
    elif configuration.checks == "basic":
        program = _with_basic_checks(module, configuration)
    else:
        program = _with_all_checks(module, configuration)
    masks.add_meeting_checks(program)
    masks.add_matrix_checks(program)
    program.verify_after("checking meetings")
    program.gather_blocks()
    return program


def _with_basic_checks(module: ir.Module, configuration: Configuration) -> Program:
    for function in module.functions:
        instrument(function, races=False)
    program = Program(module, configuration.warp_size)
    objects = Objects(program)
    _resolve_accesses(program, objects, None)
    _finish(program, objects, "checks.ll")
    return program


def _with_all_checks(module: ir.Module, configuration: Configuration) -> Program:
    for function in module.functions:
        members.mark(function)
        instrument(function, races=True)
    # These look at whole kernels, which the program takes apart.
    kernels = [function for function in module.functions if function.kernel]
    surveys = {kernel: footprints(kernel, module) for kernel in kernels}
    skippable = {kernel: barriers.mark(kernel, module) for kernel in kernels}
    causes = undefined.track(module, configuration.in_whole_program)

    program = Program(module, configuration.warp_size, has_shadows=True)
    for kernel, (arrays, isolated) in surveys.items():
        program.kernels[kernel].facts.update({"footprints": arrays, "isolated": isolated})
    objects = Objects(program)
    hooks = races.Hooks(program)
    _resolve_accesses(program, objects, hooks.prove_unwatched)
    members.lower(program)
    barriers.add_checks(program, skippable)
    program.verify_after("checking members and barriers")
    shadow_hooks.lower(program, causes)
    program.verify_after("lowering shadows")
    hooks.add()
    copies.add_hooks(program)
    program.verify_after("adding race hooks")
    _finish(program, objects, "checks.ll", "shadows.ll")
    return program


def _resolve_accesses(program: Program, objects: Objects, race_obligation: proofs.Obligation | None) -> None:
    proofs.add_fast_paths(program, objects, race_obligation)
    program.verify_after("adding fast paths")
    arithmetic.add_checks(program)
    program.verify_after("checking arithmetic")
    tags.lower(program, objects, always_describe=race_obligation is not None)
    program.verify_after("lowering tags")


def _finish(program: Program, objects: Objects, *libraries: str) -> None:
    bounds.lower(program, objects)
    program.verify_after("lowering checks")
    masks.add_checks(program)
    program.verify_after("checking masks")
    program.libraries += [os.path.join(os.path.dirname(__file__), name) for name in libraries]
