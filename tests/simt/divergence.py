"""Random programs of nested branches, loops and calls around warp operations, and a model that runs them.

The model is how a GPU with a stack of lane masks works: every statement runs once for the set of threads that reach it.
A program is a list of statements, each a tuple whose first item names its kind.
"""

import itertools
import random

MASK = 2**32 - 1
LEAVE = "v = mix(v, __activemask()); break;"
PRELUDE = """
__device__ unsigned mix(unsigned v, unsigned long long x) { return (v ^ x ^ x >> 31) * 747796405u + 1; }
__shared__ unsigned board[1024];
#define T (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z))
#define N (blockDim.x * blockDim.y * blockDim.z)
"""


def mix(value, other):
    return ((value ^ other ^ other >> 31) & MASK) * 747796405 + 1 & MASK


def generate(seed):
    """`v` differs between threads. `u` starts the same for all, and stays so unless it changes under divergence."""
    rng = random.Random(seed)

    def block(depth, exits, together):
        """`exits` are the jumps that are allowed. None is where all threads must come to the same barriers."""
        return [statement(depth, exits, together) for _ in range(rng.randint(1, 3 if depth else 4))]

    def statement(depth, exits, together):
        kinds = ["ballot", "shuffle", "active", "step", "count", "volatile", *exits, *["barrier"] * 2 * together]
        kind = rng.choice(kinds + ["if", "if", "loop", "loop", "call", "switch"] * (3 - depth))
        uniform, shift = rng.random() < 0.4, rng.randrange(8, 28)
        subject = "blockIdx.x * 2654435761u" if uniform else rng.choice("vvu")
        together &= uniform
        if kind == "if":
            return kind, subject, shift, block(depth + 1, exits, together), block(depth + 1, exits, together)[1:]
        if kind == "switch":
            inner = [jump for jump in exits if jump != "break"]
            return kind, subject, shift, [block(depth + 1, inner, together)[:1] for _ in range(3)]
        if kind == "loop":
            inner = [] if together else sorted({*exits, "break", "continue"})
            form = rng.choice(["for", "while", "do", "fixed", "endless"])
            return kind, subject, shift, form, block(depth + 1, inner, together)
        if kind == "call":
            return kind, block(depth + 1, ["return"], False)
        return kind, subject, shift

    return block(0, [], True) + block(2, ["return"], False)


def render(program):
    functions, names = [], itertools.count()

    def block(statements):
        return "{\n" + "".join(statement(*item) + "\n" for item in statements) + "}"

    def statement(kind, *parts):
        name = f"n{next(names)}"
        if kind == "call":
            functions.append(f"__device__ void {name}(unsigned& v, unsigned& u) {block(parts[0])}\n")
            return f"{name}(v, u);"
        choice = f"({parts[0]} >> {parts[1]} & 3)"
        if kind == "if":
            return f"if ({choice} < 2) {block(parts[2])} else {block(parts[3])}"
        if kind == "switch":
            return (
                f"switch {choice} {{ {' '.join(f'case {i}: {block(arm)} break;' for i, arm in enumerate(parts[2]))} }}"
            )
        if kind == "loop":
            return {
                "for": f"for (int {name} = {choice}; {name} > 0; {name}--) BODY",
                "while": f"{{ int {name} = {choice}; while ({name}-- > 0) BODY }}",
                "do": f"{{ int {name} = {choice}; do BODY while (--{name} > 0); }}",
                "fixed": f"for (int {name} = 0; {name} < 2; {name}++) BODY",
                "endless": f"for (int {name} = {choice};; {name}--) {{ if (!{name}) {{ {LEAVE} }} BODY }}",
            }[parts[2]].replace("BODY", block(parts[3]))
        return {
            "ballot": f"v = mix(v, __ballot({choice} & 1));",
            "active": "v = mix(v, __activemask());",
            "shuffle": "v = mix(v, __shfl(v, __ffsll(__activemask()) - 1));",
            "step": "v = mix(v, u);",
            "count": "u = mix(u, 7);",
            "volatile": "((volatile unsigned*)board)[T] = v;",
            "barrier": "board[T] = v; __syncthreads(); v = mix(v, board[(T + 33) % N]); __syncthreads();",
        }.get(kind) or f"if ({choice} == 0) {kind};"

    body = block(program)
    return f"""{PRELUDE}{"".join(functions)}
__device__ void body(unsigned& v, unsigned& u) {body}
__global__ void run(unsigned* out) {{
    unsigned v = mix(T, blockIdx.x), u = 12345;
    body(v, u);
    out[blockIdx.x * N + T] = mix(mix(v, u), __activemask());
}}"""


def model(program, block_index, threads, warp_size):
    v, u = [mix(thread, block_index) for thread in range(threads)], [12345] * threads

    def warp_of(thread, active):
        return [other for other in active if other // warp_size == thread // warp_size]

    def bits(members):
        return sum(1 << member % warp_size for member in members)

    def update(active, function):
        for thread, value in [(thread, function(thread)) for thread in active]:
            v[thread] = mix(v[thread], value)

    def run(statements, active, left):
        """Returns the threads that reach the end. The others are added to `left`, under how they left."""
        for kind, *parts in statements:
            active = execute(kind, parts, active, left)
        return active

    def execute(kind, parts, active, left):
        if kind == "call":
            run(parts[0], active, {"return": set()})
            return active
        choice = {
            t: {"v": v[t], "u": u[t]}.get(parts[0], block_index * 2654435761 & MASK) >> parts[1] & 3 for t in active
        }
        if kind == "if":
            taken = {thread for thread in active if choice[thread] < 2}
            return run(parts[2], taken, left) | run(parts[3], active - taken, left)
        if kind == "switch":
            arms = enumerate([*parts[2], []])
            return set().union(*(run(arm, {t for t in active if choice[t] == i}, left) for i, arm in arms))
        if kind == "loop":
            trips = {t: {"do": max(choice[t], 1), "fixed": 2}.get(parts[2], choice[t]) for t in active}
            inner = {**left, "break": set()}
            for trip in range(4):
                leaving = {thread for thread in active if trips[thread] <= trip}
                if parts[2] == "endless":
                    execute("active", parts, leaving, left)
                inner["break"] |= leaving
                inner["continue"] = set()
                active = run(parts[3], active - inner["break"], inner) | inner["continue"]
            return inner["break"]
        if kind in ("break", "continue", "return"):
            left[kind] |= {thread for thread in active if choice[thread] == 0}
            return active - left[kind]
        if kind == "count":
            for thread in active:
                u[thread] = mix(u[thread], 7)
        elif kind != "volatile":
            functions = {
                "ballot": lambda thread: bits(other for other in warp_of(thread, active) if choice[other] & 1),
                "active": lambda thread: bits(warp_of(thread, active)),
                "shuffle": lambda thread: v[min(warp_of(thread, active))],
                "step": u.__getitem__,
                "barrier": lambda thread: v[(thread + 33) % threads],
            }
            update(active, functions[kind])
        return active

    everyone = set(range(threads))
    run(program, everyone, {"return": set()})
    return [mix(mix(v[thread], u[thread]), bits(warp_of(thread, everyone))) for thread in range(threads)]
