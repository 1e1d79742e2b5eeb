"""Code objects and bundles, judged by ld.lld, comgr, clang-offload-bundler and the rules of ROCm's loader."""

import io
import shutil
import subprocess

import msgpack
import numpy as np
import pytest
from elftools.elf.elffile import ELFFile

from hipc.backend import pool
from hipc.backend.bundle import bundle
from hipc.backend.linker import link
from tests.emulators import amd
from tests.oracles import comgr

HEADING = """
target triple = "amdgcn-amd-amdhsa"
!llvm.module.flags = !{!0}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 500}
"""

# Every kind of section and relocation: constants, data, zeros, pointers to data and to code, and a call.
EVERYTHING = """
@table = internal addrspace(4) constant [4 x i32] [i32 10, i32 20, i32 30, i32 40], align 4
@seed = protected addrspace(1) externally_initialized global i32 7, align 4
@zeros = protected addrspace(1) externally_initialized global [5000 x i32] zeroinitializer, align 256
@pointers = protected addrspace(1) externally_initialized global {ptr addrspace(4), ptr}
  {ptr addrspace(4) getelementptr (i8, ptr addrspace(4) @table, i64 8), ptr @twice}, align 8
define internal i32 @twice(i32 %x) noinline {
  %y = shl i32 %x, 1
  ret i32 %y
}
define protected amdgpu_kernel void @sum(ptr addrspace(1) %out, i32 %index) {
  %entry = getelementptr i32, ptr addrspace(4) @table, i32 %index
  %a = load i32, ptr addrspace(4) %entry
  %b = load i32, ptr addrspace(1) @seed
  %c = load i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @zeros, i64 4999)
  %pointer = load ptr addrspace(4), ptr addrspace(1) @pointers
  %d = load i32, ptr addrspace(4) %pointer
  %e = call i32 @twice(i32 %b)
  %ac = add i32 %a, %c
  %de = add i32 %d, %e
  %all = add i32 %ac, %de
  store i32 %all, ptr addrspace(1) %out
  ret void
}
"""


def storing(*numbers):
    """A kernel `storeN` for each number, which stores it."""
    kernel = "define protected amdgpu_kernel void @store{0}(ptr %out) {{\n store i32 {0}, ptr %out\n ret void\n}}\n"
    return "".join(map(kernel.format, numbers))


def relocatable(text, arch="gfx942"):
    return pool.ask((("amdgcn-amd-amdhsa", arch, "", 2, {}, False), HEADING + text, ["O1"], (), "object"))


def tool(name):
    return shutil.which(f"{name}-22") or shutil.which(name) or pytest.skip(f"{name} is not installed")


def parse(data):
    return ELFFile(io.BytesIO(data))


def exported(elf, table):
    return {
        symbol.name: (
            symbol["st_info"]["type"],
            symbol["st_value"],
            symbol["st_size"],
            symbol["st_other"]["visibility"],
        )
        for symbol in elf.get_section_by_name(table).iter_symbols()
        if symbol["st_info"]["bind"] == "STB_GLOBAL"
    }


def run(code, kernel, *arguments):
    out = np.zeros(1, np.int32)
    amd.Module(code).launch(kernel, (1, 1, 1), (1, 1, 1), (out, *arguments))
    return out[0]


@pytest.mark.parametrize("arch", ["gfx906", "gfx942", "gfx1100", "gfx1201"])
def test_agrees_with_lld_given_the_same_addresses(arch, tmp_path):
    linker, data = tool("ld.lld"), relocatable(EVERYTHING, arch)
    ours = parse(link([data]))
    addresses = {name: ours.get_section_by_name(name)["sh_addr"] for name in (".rodata", ".text", ".data", ".bss")}
    placed = " ".join(f"{name} {address} : {{ *({name} {name}.*) }}" for name, address in addresses.items())
    (tmp_path / "script").write_text(f"SECTIONS {{ {placed} }}")
    (tmp_path / "input.o").write_bytes(data)
    subprocess.run([linker, "-shared", "-T", "script", "input.o", "-o", "output"], cwd=tmp_path, check=True)
    theirs = parse((tmp_path / "output").read_bytes())

    for name in (".note", ".rodata", ".text", ".data", ".rela.dyn"):
        assert ours.get_section_by_name(name).data() == theirs.get_section_by_name(name).data(), name
    for field in ("e_ident", "e_type", "e_machine", "e_version", "e_flags"):
        assert ours[field] == theirs[field]
    assert exported(ours, ".dynsym") == exported(theirs, ".dynsym")


@pytest.mark.parametrize("texts", [[storing(1)], [EVERYTHING], [storing(1, 2), EVERYTHING]], ids=len)
def test_keeps_the_loaders_rules(texts):
    data = link([relocatable(text) for text in texts])
    elf = parse(data)
    assert (elf["e_type"], elf["e_machine"], data[7]) == ("ET_DYN", "EM_AMDGPU", 64)
    assert elf["e_shoff"] + elf["e_shnum"] * elf["e_shentsize"] == len(data)

    loads = list(elf.iter_segments("PT_LOAD"))
    assert loads[0]["p_vaddr"] == 0
    for before, after in zip(loads, loads[1:], strict=False):  # noqa: RUF007
        assert (before["p_vaddr"] + before["p_memsz"] - 1) // 4096 < after["p_vaddr"] // 4096
    assert all((load["p_vaddr"] - load["p_offset"]) % load["p_align"] == 0 for load in loads)
    for section in elf.iter_sections():
        assert sum(load.section_in_segment(section) for load in loads) == (section["sh_flags"] & 2 != 0), section.name

    symbols = exported(elf, ".dynsym")
    assert symbols == exported(elf, ".symtab")
    for name, (kind, address, *_) in symbols.items():
        assert elf.get_section_by_name(".hash").get_symbol(name)["st_value"] == address
        if kind == "STT_FUNC":
            descriptor = symbols[f"{name}.kd"][1]
            offset = next(elf.address_offsets(descriptor)) + 16
            assert (address % 256, descriptor % 64) == (0, 0)
            assert descriptor + int.from_bytes(data[offset : offset + 8], "little", signed=True) == address
    for table in elf.iter_sections("SHT_RELA"):
        assert (table["sh_info"], elf.get_section(table["sh_link"]).name) == (0, ".dynsym")


@pytest.mark.parametrize("arch", ["gfx942", "gfx1100"])
def test_relocated_code_runs(arch):
    assert run(link([relocatable(EVERYTHING, arch)]), "sum", np.int32(1)) == 20 + 0 + 30 + 2 * 7


def test_parts_become_one_code_object():
    many = range(100, 120)  # more than MessagePack's shortest array holds
    code = link([relocatable(text) for text in (storing(1, 2), EVERYTHING, storing(*many))])
    (note,) = parse(code).get_section_by_name(".note").iter_notes()
    kernels = msgpack.unpackb(note["n_descdata"])["amdhsa.kernels"]
    assert [kernel[".name"] for kernel in kernels] == ["store1", "store2", "sum", *(f"store{n}" for n in many)]
    assert [run(code, "store2"), run(code, "sum", np.int32(3)), run(code, "store119")] == [2, 84, 119]


@pytest.mark.skipif(not comgr.available(), reason="comgr is not installed")
def test_comgr_reads_it():
    code = link([relocatable(storing(1)), relocatable(EVERYTHING)])
    assert comgr.target(code) == "amdgcn-amd-amdhsa--gfx942"
    assert [kernel[".symbol"] for kernel in comgr.metadata(code)["amdhsa.kernels"]] == ["store1.kd", "sum.kd"]
    sizes = {name: symbol.size for name, symbol in comgr.symbols(code).items() if symbol.type == "object"}
    assert sizes == {"store1.kd": 64, "sum.kd": 64, "seed": 4, "zeros": 20000, "pointers": 16}


def test_an_undefined_function_is_refused():
    text = "declare hidden void @absent()\ndefine amdgpu_kernel void @k() {\n call void @absent()\n ret void\n}"
    with pytest.raises(pool.Failure, match="'absent'"):
        link([relocatable(text)])


def test_clang_unbundles_it(tmp_path):
    bundler = tool("clang-offload-bundler")
    codes = {"gfx90a:xnack-:sramecc+": link([relocatable(storing(1), "gfx90a")]), "gfx1100": b"any bytes"}
    (tmp_path / "bundle").write_bytes(bundle(codes))
    command = [bundler, "--type=o", "--input=bundle"]
    listed = subprocess.run([*command, "--list"], cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    ids = ["hipv4-amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-", "hipv4-amdgcn-amd-amdhsa--gfx1100"]
    assert set(listed.split()) == {"host-x86_64-unknown-linux-gnu-", *ids}
    for target, code in zip(ids, codes.values(), strict=True):
        subprocess.run([*command, "--unbundle", f"--targets={target}", "--output=out"], cwd=tmp_path, check=True)
        assert (tmp_path / "out").read_bytes() == code
        assert bundle(codes).index(code) % 4096 == 0
