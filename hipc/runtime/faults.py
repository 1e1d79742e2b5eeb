"""From what a halted worker holds to a `KernelFault` that a person can act on."""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple, Protocol

from hipc.abi import cpu as abi
from hipc.base.diagnostics import Diagnostic, counted
from hipc.runtime.errors import FaultKind, Index, KernelFault
from hipc.runtime.program import Program

NULL_PAGE = 1 << 16


class Finding(NamedTuple):
    """What went wrong and where, before it is put into a `KernelFault`."""

    kind: FaultKind
    message: str
    site: abi.Site
    thread: int
    notes: tuple[tuple[abi.Site, str], ...] = ()
    calls: abi.Calls | None = None


class Memory(Protocol):
    """That of the process in which the kernel ran."""

    def string(self, address: int) -> bytes: ...

    def whereabouts(self, address: int) -> str | None:
        """Where an address that the kernel may not use is, as in "in host memory", if the host keeps track."""


class Scene(NamedTuple):
    """The state of a launch when a worker halted at `site`."""

    program: Program
    symbol: str
    launch: abi.Launch
    worker: abi.Worker
    site: abi.Site
    memory: Memory

    def finding(self, kind: FaultKind, message: str, *notes: tuple[abi.Site, str]) -> Finding:
        return Finding(kind, message, self.site, self.worker.thread, notes, self.worker.calls)

    def thread(self, number: int) -> Index:
        return _unravel(number, self.launch.shape)

    def details(self, count: int) -> list[int]:
        """The values that the failed check left for the host."""
        return list(self.worker.values[:count])

    def block(self, number: int) -> Index:
        return _unravel(number, self.launch.grid)


def explain(program: Program, symbol: str, launch: abi.Launch, worker: abi.Worker, memory: Memory) -> KernelFault:
    scene = Scene(program, symbol, launch, worker, program.site(worker.site), memory)
    # An undefined value that waited to be reported may well be why an address was bad or an assertion failed.
    is_consequence = worker.misuse_site and scene.site.fault in ("access", "member", "trap", "assert")
    finding = _undefined(scene) if is_consequence else EXPLANATIONS[scene.site.fault](scene)
    site, *calls = _chain(program, finding.site, finding.calls)
    name = next(kernel.name for kernel in program.binary.kernels if kernel.symbol == symbol)
    block = scene.block(worker.block)
    thread = scene.thread(finding.thread)
    lines = [str(_diagnostic("error", f"{finding.kind}: {finding.message}", site))]
    lines += [f"  in {name}, block {block}, thread {thread}", *map(_call_note, calls)]
    for other, text in finding.notes:
        place, *calls = _chain(program, other)
        if other is finding.site:  # advice on the fault itself, whose calls have been listed
            place, calls = site, []
        lines += [str(_diagnostic("note", text, place)), *map(_call_note, calls)]
    return KernelFault("\n".join(lines), finding.kind, site.file, site.line, block, thread)


def _chain(program: Program, site: abi.Site, calls: abi.Calls | None = None) -> list[abi.Site]:
    """A site and the calls that led to it. Those in the library are left out, so a fault there is put at its call."""
    chain = []
    for frame in [site, *map(program.site, calls.sites[: calls.count] if calls else ())]:
        chain.append(frame)
        while chain[-1].caller:
            chain.append(program.site(chain[-1].caller))
    return [each for each in chain if not each.in_library] or [site]


def _call_note(call: abi.Site) -> str:
    return str(_diagnostic("note", f"in '{call.text}', called from here", call))


def _diagnostic(severity: str, message: str, site: abi.Site) -> Diagnostic:
    return Diagnostic(severity, message, site.file, site.line, site.column, site.source_line, site.length)


def _unravel(number: int, shape: Sequence[int]) -> Index:
    return number % shape[0], number // shape[0] % shape[1], number // (shape[0] * shape[1])


def _trap(scene: Scene) -> Finding:
    return scene.finding("trap", scene.site.text)


def _assertion(scene: Scene) -> Finding:
    condition = scene.memory.string(scene.worker.values[0]).decode(errors="backslashreplace")
    return scene.finding("trap", f"assertion failed: {condition}")


def _barrier(scene: Scene) -> Finding:
    return _deadlock(scene, "the threads of a block wait at different barriers", "barriers")


def _stuck(scene: Scene) -> Finding:
    return _deadlock(scene, "no thread of the block is left to end this wait", "idle", "barriers")


def _deadlock(scene: Scene, problem: str, *tables: Literal["idle", "barriers"]) -> Finding:
    """Groups the threads by where they wait, according to each of these tables of the kernel's in turn."""
    groups: dict[int, list[int]] = {}
    for table in tables:
        sites = scene.program.tables["kernels"][scene.symbol][table]
        for thread, state in enumerate(scene.worker.state):
            if str(state) in sites:
                groups.setdefault(sites[str(state)], []).append(thread)
    (site, threads), *others = ((scene.program.site(number), group) for number, group in groups.items())
    notes = tuple((place, f"{_waiting(scene, group)} here") for place, group in others)
    return Finding("barrier", f"{problem}: {_waiting(scene, threads)} here", site, threads[0], notes)


def _skipped_barrier(scene: Scene) -> Finding:
    (thread,) = scene.details(1)
    waiting = [number for number, state in enumerate(scene.worker.state) if state != abi.DONE]
    message = f"thread {scene.thread(thread)} skips this barrier and goes on working; {_waiting(scene, waiting)} here"
    work = scene.program.site(scene.worker.worked_at[thread])
    return Finding("barrier", message, scene.site, thread, ((work, "it goes on to this, and then exits"),))


def _waiting(scene: Scene, threads: list[int]) -> str:
    first = f"thread {scene.thread(threads[0])}"
    return f"{first} waits" if len(threads) == 1 else f"{first} and {len(threads) - 1} more wait"


# Warps


def _mask(scene: Scene, bits: int) -> str:
    size = scene.program.binary.warp_size
    return f"0x{bits % (1 << size):0{size // 4}x}"


def _lane(scene: Scene) -> int:
    return int(scene.worker.thread) % scene.program.binary.warp_size


def _outside_mask(scene: Scene) -> Finding:
    return scene.finding("warp-mask", f"lane {_lane(scene)} is not in its own mask, {_mask(scene, *scene.details(1))}")


def _overlapping_masks(scene: Scene) -> Finding:
    own, lane, theirs = scene.details(3)
    message = f"lane {_lane(scene)} names lane {lane} in its mask {_mask(scene, own)}, but that lane passes "
    return scene.finding("warp-mask", message + _mask(scene, theirs))


def _rendezvous(scene: Scene) -> Finding:
    warp, lanes = scene.details(2)
    thread, site = divmod(scene.worker.awaited_at[warp], 2**32)
    message = f"this can never complete: its mask names the lanes {_mask(scene, lanes)}, which neither come nor exit"
    return Finding("warp-mask", message, scene.program.site(site), thread, ((scene.site, "they wait at this barrier"),))


def _unmet(scene: Scene) -> Finding:
    other = scene.program.site(scene.worker.missed_at[scene.worker.thread // scene.program.binary.warp_size])
    message = (
        f"lane {_lane(scene)} names the lanes {_mask(scene, *scene.details(1))}, which named it at another call; "
        "only on NVIDIA do such calls meet, so make one call outside the branches"
    )
    return scene.finding("warp-mask", message, (other, "they went on without it here"))


def _matrix(scene: Scene) -> Finding:
    lanes = _mask(scene, *scene.details(1))
    return scene.finding("warp-mask", f"a matrix operation needs the whole warp, but only the lanes {lanes} reach it")


# Memory


def _matrix_row(scene: Scene) -> Finding:
    excess, alignment = scene.details(2)
    message = f"a row or column of this matrix starts {counted(excess, 'byte')} past a multiple of {alignment}"
    return scene.finding("misaligned", message)


def _place(scene: Scene, number: int, offset: int, size: int) -> str:
    """For example "index 256 of parameter 'out', which has 256 elements"."""
    kind, name, element = scene.program.object(number)
    if kind == abi.WHOLE_HEAP:
        return f"byte {offset} of the device heap"
    if kind == abi.OTHER_HEAP_BLOCK:
        return "a part of the heap that its pointer does not own: the index is far out, or the block has been freed"
    element = element or scene.site.stride or 1
    if name:
        title = f"{kind} '{name}'"
    elif kind:
        title = f"an unnamed {kind}"
    else:
        title = "an array that was passed by its address"
    place = f"index {offset // element} of {title}, which has {counted(size // element, 'element')}"
    if offset % element or size % element or scene.site.size > element:
        place += f" (byte {offset} of {size})"
    return place


def _access(scene: Scene) -> Finding:
    number, address, base, size = scene.details(4)
    offset = ctypes.c_int64(address - base).value
    site = scene.site
    action = f"{site.text} of {counted(site.size, 'byte')}" if site.size else site.text
    if address < NULL_PAGE or (number and not base):
        name = scene.program.object(number).name
        message = f"{action} through a null pointer"
        if name and not base:
            message += f", '{name}'"
        return scene.finding("out-of-bounds", message)
    if not size and (whereabouts := scene.memory.whereabouts(base or address)):
        name = scene.program.object(number).name
        pointer = f"through '{name}', whose address is" if name else f"at {address:#x}, which is"
        return scene.finding("out-of-bounds", f"{action} {pointer} {whereabouts}")
    if not base:
        advice = "an address from the host must come from hipc.address, and its array must still exist"
        message = f"{action} at {address:#x}, which is in none of the kernel's arrays"
        return scene.finding("out-of-bounds", message, (site, advice))
    place = f"{action} at {_place(scene, number, offset, size)}"
    if not 0 <= offset <= size - site.size:
        return scene.finding("out-of-bounds", place)
    if (offset | address) % site.alignment:
        return scene.finding("misaligned", f"{place}; it must be aligned to {site.alignment} bytes")
    if site.size and "read" not in site.text:
        return scene.finding("out-of-bounds", f"{place}; that is read-only")
    return scene.finding("out-of-bounds", f"{place}; it runs past the end")


def _member(scene: Scene) -> Finding:
    offset, size = scene.details(2)
    site = scene.site
    place = f"index {ctypes.c_int64(offset).value // site.stride} of member '{site.text}'"
    return scene.finding("out-of-bounds", f"access at {place}, which has {counted(size // site.stride, 'element')}")


def _shared_place(scene: Scene, address: int) -> str:
    known = (abi.Extent * scene.worker.known_count).from_address(scene.worker.known or 0)
    for extent in [*scene.worker.extents[abi.FIRST_TAG : scene.program.tables["tags"]], *known]:
        if extent.shareable and 0 <= address - extent.base < extent.readable:
            return _place(scene, extent.object, address - extent.base, extent.readable)
    return f"{address:#x}"


def _race(scene: Scene) -> Finding:
    address, other_site, other_thread, other_block = scene.details(4)
    place = _shared_place(scene, address)
    site = scene.site
    other = scene.program.site(other_site)
    if not other_block:
        note = f"thread {scene.thread(other_thread)} starts the copy here, and has not yet waited for it"
        return scene.finding("race", f"{site.text} of {place}, before an asynchronous copy to it lands", (other, note))
    who = f"block {scene.block(other_block - 1)}, thread {scene.thread(other_thread)}"
    size = scene.program.binary.warp_size
    if other_block - 1 != scene.worker.block:
        missing = "atomic or fence"
    elif other_thread // size == scene.worker.thread // size:
        missing = "__syncthreads or __syncwarp"
    else:
        missing = "__syncthreads"
    message = f"{site.text} of {place}, races with another thread's {other.text}"
    return scene.finding("race", message, (other, f"that {other.text} is by {who}, and no {missing} orders the two"))


def _undefined(scene: Scene) -> Finding:
    worker, program = scene.worker, scene.program
    site = program.site(worker.misuse_site)
    number = max(byte & ~abi.COMPUTED for byte in worker.misuse_cause.to_bytes(4))
    causes = [program.site(at) for cause, at in program.tables["kernels"][scene.symbol]["causes"] if cause == number]
    verb = "comes" if len(causes) == 1 else "may come"
    notes = [(cause, f"it {verb} from {cause.text}") for cause in causes]
    if number == abi.PADDING:
        notes = [(site, "it comes from the padding of a struct")]
    calls = worker.calls if worker.site == worker.misuse_site else worker.misuse_calls
    message = f"an undefined value is {site.text}"
    return Finding("uninitialized", message, site, worker.misuse_thread, tuple(notes), calls)


EXPLANATIONS: dict[str, Callable[[Scene], Finding]] = {
    "trap": _trap, "assert": _assertion, "barrier": _barrier, "outside": _outside_mask, "overlap": _overlapping_masks,
    "rendezvous": _rendezvous, "unmet": _unmet, "access": _access, "race": _race, "undefined": _undefined,
    "member": _member, "skipped": _skipped_barrier, "stuck": _stuck,
    "matrix": _matrix, "matrix row": _matrix_row,
}  # fmt: skip
