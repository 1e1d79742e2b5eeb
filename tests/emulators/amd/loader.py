"""What ROCm and the command processor do: load a code object, lay out a launch, and schedule its waves."""

import io
import itertools
import math
import struct
from typing import NamedTuple

import msgpack
import numpy as np
from elftools.elf.elffile import ELFFile

from tests.emulators import EmulatorError, printf
from tests.emulators.amd import access, scalar, vector
from tests.emulators.amd.decoder import decode
from tests.emulators.amd.wave import AT_BARRIER, ENDED, EXEC, RUNNING, Wave
from tests.emulators.memory import Memory, junk

GENERATIONS = {"gfx942": 9, "gfx950": 9, "gfx1100": 11, "gfx1200": 12}
ABSOLUTE_64, RELATIVE_64 = 3, 13  # relocations
METADATA_NOTE = 32
WRITABLE = 2  # a segment's flag

BLOCK_X, BLOCK_Y_AND_Z = 117, 115  # on gfx12, the trap handler's registers 9 and 7

PRINTF_BUFFER_SIZE = 1 << 20
TURN = 1000  # the instructions that a wave runs before the next has its turn
RESIDENT_BLOCKS = 32


class Descriptor(NamedTuple):
    lds_size: int
    scratch_size: int
    entry_offset: int
    resources1: int
    resources2: int
    properties: int


class Module:
    """A loaded code object. To let a kernel follow a pointer inside a struct, give its array to `memory.map`."""

    step_budget = 5_000_000  # instructions in one launch, over all its waves
    stack_size = 1024  # bytes a lane, for a kernel that recurses or calls through a pointer: HIP's default

    def __init__(self, data):
        elf = ELFFile(io.BytesIO(data))
        if (elf["e_type"], elf["e_machine"]) != ("ET_DYN", "EM_AMDGPU"):
            raise EmulatorError("not a linked AMDGPU code object")
        metadata = _metadata(elf)
        processor = metadata["amdhsa.target"].rpartition("--")[2].partition(":")[0]
        if processor not in GENERATIONS:
            raise EmulatorError(f"the emulator does not know {processor}")
        self.generation = GENERATIONS[processor]
        self._lds_limit = (160 if processor == "gfx950" else 64) * 1024
        self.kernels = {kernel[".name"]: kernel for kernel in metadata["amdhsa.kernels"]}
        self._printf = printf.Rocm(metadata.get("amdhsa.printf", ()))
        self._symbols = {symbol.name: symbol for symbol in elf.get_section_by_name(".symtab").iter_symbols()}
        self.memory = Memory()
        self._image = self._load(elf)
        self._base = self._image.ctypes.data
        self._steps = {}  # the function and the size of the instruction at each address

    def variable(self, symbol):
        """The bytes of a global, which may be written."""
        if symbol not in self._symbols:
            raise EmulatorError(f"no symbol {symbol}")
        start = self._symbols[symbol]["st_value"]
        return self._image[start : start + self._symbols[symbol]["st_size"]]

    def launch(self, symbol, grid, block, args, shared_mem=0):
        """Runs a kernel. An argument is the bytes of its value, a NumPy scalar, or an array to pass the address of."""
        if symbol not in self.kernels:
            raise EmulatorError(f"no kernel {symbol}")
        kernel = self.kernels[symbol]
        raw_descriptor = self.variable(kernel[".symbol"])
        descriptor = Descriptor._make(struct.unpack("<II8xq24xIIH6x", raw_descriptor))
        descriptor = descriptor._replace(
            lds_size=descriptor.lds_size + shared_mem,
            scratch_size=max(descriptor.scratch_size, self.stack_size * kernel.get(".uses_dynamic_stack", False)),
        )
        if not 0 < math.prod(block) <= kernel[".max_flat_workgroup_size"] or descriptor.lds_size > self._lds_limit:
            raise EmulatorError(f"{symbol} cannot run blocks of {block} threads and {descriptor.lds_size} bytes of LDS")

        output = np.zeros(PRINTF_BUFFER_SIZE if self._printf.formats else 8, np.uint8)
        output[4:8].view(np.uint32)[0] = output.size - 8
        arguments = self._arguments(kernel, args, _hidden(grid, block, shared_mem, self.memory.map(output)))
        threads = (blocks * size for blocks, size in zip(grid, block, strict=True))
        sizes, address = (descriptor.scratch_size, descriptor.lds_size), raw_descriptor.ctypes.data
        packet = struct.pack("<6H5I4Q", 0, 3, *block, 0, *threads, *sizes, address, arguments, 0, 0)
        user_words = _user_words(descriptor, self.memory.map(np.frombuffer(packet, np.uint8)), arguments)
        blocks = (
            self._block(descriptor, address + descriptor.entry_offset, user_words, index[::-1], block)
            for index in itertools.product(*map(range, grid[::-1]))
        )
        try:
            with np.errstate(all="ignore"):
                self._schedule(blocks)
        finally:
            self._printf.print(output[8:][: output[:4].view(np.uint32)[0]].tobytes())

    def _load(self, elf):
        segments = list(elf.iter_segments("PT_LOAD"))
        image = junk(max(segment["p_vaddr"] + segment["p_memsz"] for segment in segments), 4096)
        for segment in segments:
            contents = image[segment["p_vaddr"] :][: segment["p_memsz"]]
            contents[:] = np.frombuffer(segment.data().ljust(contents.size, b"\0"), np.uint8)
            contents.flags.writeable = bool(segment["p_flags"] & WRITABLE)
            self.memory.map(contents)
        for section in elf.iter_sections("SHT_RELA"):
            for relocation in section.iter_relocations():
                symbol = elf.get_section(section["sh_link"]).get_symbol(relocation["r_info_sym"])
                undefined = relocation["r_info_sym"] and symbol["st_shndx"] == "SHN_UNDEF"
                if undefined or relocation["r_info_type"] not in (ABSOLUTE_64, RELATIVE_64):
                    raise EmulatorError(f"cannot apply a relocation of type {relocation['r_info_type']} {symbol.name}")
                target = image.ctypes.data + symbol["st_value"] + relocation["r_addend"]
                struct.pack_into("<Q", image, relocation["r_offset"], target)
        return image

    def _arguments(self, kernel, args, hidden):
        """Builds the kernel's argument segment, and returns its address."""
        segment = junk(kernel[".kernarg_segment_size"] + 64 & -16)  # scalar loads may run past the last argument
        parameters = kernel.get(".args", [])
        explicit = sum(not parameter[".value_kind"].startswith("hidden_") for parameter in parameters)
        if len(args) != explicit:
            raise EmulatorError(f"{kernel['.name']} takes {explicit} arguments, not {len(args)}")
        for parameter, value in itertools.zip_longest(parameters, args):
            if value is None:
                raw = hidden.get(parameter[".value_kind"], 0).to_bytes(parameter[".size"], "little")
            elif isinstance(value, np.ndarray):
                raw = struct.pack("<Q", self.memory.map(value))
            else:
                raw = value if isinstance(value, bytes) else value.tobytes()
            if len(raw) != parameter[".size"]:
                raise EmulatorError(
                    f"{kernel['.name']} was given {len(raw)} bytes for a parameter of {parameter['.size']}"
                )
            segment[parameter[".offset"] :][: len(raw)] = np.frombuffer(raw, np.uint8)
        return self.memory.map(segment)

    def _block(self, descriptor, entry, user_words, index, shape):
        """The waves of one block, about to run their first instruction."""
        size = 32 if descriptor.properties >> 10 & 1 else 64
        lds = Memory("shared")
        lds.map(junk(descriptor.lds_size), 0)
        system_words = [index[axis] for axis in range(3) if descriptor.resources2 >> 7 + axis & 1]
        first_system, axes = descriptor.resources2 >> 1 & 31, (descriptor.resources2 >> 11 & 3) + 1
        positions = np.unravel_index(np.arange(math.prod(shape)), shape, order="F")
        packed = sum(position << 10 * axis for axis, position in enumerate(positions[:axes]))
        waves = []
        for start in range(0, len(packed), size):
            wave = Wave(size, entry, descriptor.resources1 >> 12 & 0xFF, self.memory, lds, descriptor.scratch_size)
            threads = packed[start : start + size]
            wave.scalars[: len(user_words)] = user_words
            if self.generation == 12:
                wave.scalars[BLOCK_X], wave.scalars[BLOCK_Y_AND_Z] = index[0], index[1] | index[2] << 16
            else:
                wave.scalars[first_system : first_system + len(system_words)] = system_words
            wave.vectors[0, : len(threads)] = threads
            wave.write_scalar(EXEC, (1 << len(threads)) - 1, 64)
            waves.append(wave)
        return waves

    def _schedule(self, blocks):
        """Gives the waves turns, so that one may spin on another. A new block joins them after each round."""
        resident, clock = [], 0
        while resident := resident + list(itertools.islice(blocks, len(resident) < RESIDENT_BLOCKS)):
            for waves in resident:
                for wave in waves:
                    clock = self._run(wave, clock)
                waves[:] = [wave for wave in waves if wave.state != ENDED]  # a barrier does not wait for these
                if all(wave.state == AT_BARRIER for wave in waves):
                    for wave in waves:
                        wave.state = RUNNING
            resident = [waves for waves in resident if waves]
            if clock > self.step_budget:
                waiting = any(wave.state == AT_BARRIER for waves in resident for wave in waves)
                cause = "deadlock: some waves wait at a barrier and the rest are" if waiting else "the kernel is"
                raise EmulatorError(f"{cause} still running after {clock} instructions")

    def _run(self, wave, clock):
        """Runs one turn of a wave, and returns the time at its end."""
        wave.clock = clock
        while wave.state == RUNNING and wave.clock < clock + TURN:
            address = wave.pc
            try:
                step, size = self._steps.get(address) or self._translate(address)
                wave.pc += size
                wave.clock += 1
                step(wave)
            except EmulatorError as error:
                raise type(error)(f"{error}, at code address {address - self._base:#x}") from None
        return wave.clock

    def _translate(self, address):
        self.memory.view(address, 4)
        instruction = decode(self._image[address - self._base :][:12].tobytes(), self.generation)
        step = _unit(instruction).build(instruction)
        instruction.refuse_modifiers_left()
        self._steps[address] = step, instruction.size
        return self._steps[address]


def _unit(instruction):
    if instruction.encoding.startswith("SOP"):
        return vector if "_f16" in instruction.name or "_f32" in instruction.name else scalar
    return vector if instruction.encoding.startswith("VOP") else access


def _metadata(elf):
    for segment in elf.iter_segments("PT_NOTE"):
        for note in segment.iter_notes():
            if (note["n_name"], note["n_type"]) == ("AMDGPU", METADATA_NOTE):
                return msgpack.unpackb(note["n_descdata"], unicode_errors="surrogateescape")
    raise EmulatorError("the code object has no metadata")


def _hidden(grid, block, shared_mem, printf_buffer):
    """The hidden arguments that are not zero."""
    return {
        **{f"hidden_block_count_{axis}": count for axis, count in zip("xyz", grid, strict=True)},
        **{f"hidden_group_size_{axis}": size for axis, size in zip("xyz", block, strict=True)},
        "hidden_grid_dims": 3,
        "hidden_dynamic_lds_size": shared_mem,
        "hidden_printf_buffer": printf_buffer,
    }


def _user_words(descriptor, packet, arguments):
    """The first scalar registers. Each bit of the descriptor's properties asks for one of these values."""
    values = [(4, 0), (2, packet), (2, 0), (2, arguments), (2, 0), (2, 0), (1, descriptor.scratch_size)]
    wanted = (value for bit, value in enumerate(values) if descriptor.properties >> bit & 1)
    return [value >> 32 * word & 0xFFFFFFFF for words, value in wanted for word in range(words)]
