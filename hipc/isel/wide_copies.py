"""Turns copies and fills of memory into loads and stores as wide as their alignment allows.

For NVIDIA, LLVM would move a byte at a time from 128 bytes up, and would not use the read-only path for the source.
"""

from __future__ import annotations

from collections.abc import Container

from hipc.backend.reader import Instruction, Module

MAX_STRAIGHT_WORDS = 16  # more are moved by a loop

_WORDS = {1: "i8", 2: "i16", 4: "i32", 8: "<2 x i32>", 16: "<4 x i32>"}
_LOOP = """
define internal void {name}({target_type} %target, {source_type} %source, i64 %count) alwaysinline "no-builtins" {{
start:
  br label %next
next:
  %index = phi i64 [0, %start], [%following, %next]
  %to = getelementptr inbounds {word}, {target_type} %target, i64 %index
  {read}
  store {word} %word, {target_type} %to, align {size}
  %following = add nuw nsw i64 %index, 1
  %more = icmp ult i64 %following, %count
  br i1 %more, label %next, label %done
done:
  ret void
}}"""


def expand(module: Module, vanishing: Container[Instruction]) -> None:
    for function in list(module.functions):
        for number, call in enumerate(function.calls("@llvm.memcpy.", "@llvm.memset.")):
            _, source, length, volatile = call.operands
            is_plain = volatile.value == "false" and (source.type != "i8" or source.value == "0")
            if call not in vanishing and is_plain and not length.is_local and int(length.value):
                _expand(call, f"%wide{number}", module)


def _expand(call: Instruction, prefix: str, module: Module) -> None:
    target, source, length, _ = call.operands
    is_fill, total = source.type == "i8", int(length.value)
    addresses = [target] if is_fill else [target, source]
    size = min(16, total & -total, *(each.alignment for each in addresses))
    word, count = _WORDS[size], total // size
    place = f", !dbg {call.metadata['dbg']}" if "dbg" in call.metadata else ""
    if count > MAX_STRAIGHT_WORDS:
        name = '@"hipc.' + " ".join([word, target.type, source.type]) + '"'
        read = f"%from = getelementptr inbounds {word}, {source.type} %source, i64 %index"
        read += f"\n  %word = load {word}, {source.type} %from, align {size}"
        if is_fill:
            read = f"%word = freeze {word} zeroinitializer"
        types = {"target_type": target.type, "source_type": source.type}
        module.declare(_LOOP.format(name=name, word=word, size=size, read=read, **types))
        call.replace(f"call void {name}({target}, {source}, i64 {count}){place}")
        return
    reads, writes = [], []
    for index in range(count):
        value, offset = "zeroinitializer", index * size
        if not is_fill:
            value = f"{prefix}.{index}"
            reads.append(f"{value}.from = getelementptr inbounds i8, {source}, i64 {offset}")
            reads.append(f"{value} = load {word}, {source.type} {value}.from, align {size}{place}")
        writes.append(f"{prefix}.{index}.to = getelementptr inbounds i8, {target}, i64 {offset}")
        writes.append(f"store {word} {value}, {target.type} {prefix}.{index}.to, align {size}{place}")
    call.replace(*reads, *writes)
