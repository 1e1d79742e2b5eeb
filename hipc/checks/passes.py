"""The order of the checker's passes."""

from __future__ import annotations

import os

from hipc import ir
from hipc.checks import arithmetic, bounds, copies, masks, proofs, races, tags
from hipc.checks.footprints import footprints
from hipc.checks.instrument import instrument
from hipc.checks.objects import Objects
from hipc.simt.program import Program
from hipc.targets import Configuration


def checked_program(module: ir.Module, configuration: Configuration) -> Program:
    """Cut a flattened module's kernels into regions, and add the checks that the configuration asks for."""
    if configuration.checks == "none":
        program = Program(module, configuration.warp_size)
    else:
        program = _with_optional_checks(module, configuration)
    masks.add_meeting_checks(program)
    masks.add_matrix_checks(program)
    program.verify_after("checking meetings")
    program.gather_blocks()
    return program


def _with_optional_checks(module: ir.Module, configuration: Configuration) -> Program:
    finds_races = configuration.checks == "all"
    for function in module.functions:
        instrument(function, finds_races)
    # Footprints are read from whole kernels, which the program takes apart.
    surveys = {kernel: footprints(kernel, module) for kernel in module.functions if kernel.kernel and finds_races}

    program = Program(module, configuration.warp_size)
    program.libraries.append(os.path.join(os.path.dirname(__file__), "checks.ll"))
    for kernel, (arrays, isolated) in surveys.items():
        program.kernels[kernel].facts.update({"footprints": arrays, "isolated": isolated})
    objects = Objects(program)
    hooks = races.Hooks(program) if finds_races else None

    proofs.add_fast_paths(program, objects, hooks.prove_unwatched if hooks else None)
    program.verify_after("adding fast paths")
    arithmetic.add_checks(program)
    program.verify_after("checking arithmetic")
    tags.lower(program, objects, always_describe=finds_races)
    program.verify_after("lowering tags")
    if hooks:
        hooks.add()
        copies.add_hooks(program)
        program.verify_after("adding race hooks")
    bounds.lower(program, objects)
    program.verify_after("lowering checks")
    masks.add_checks(program)
    program.verify_after("checking masks")
    return program
