import argparse

from tests.devices import DEVICES
from tests.random_programs import comparison, many_lanes, one_thread, reduction, tree


def one_thread_differences(device, seeds):
    for seed in seeds:
        try:
            message = one_thread.difference(device, seed)
        except comparison.ERRORS as error:
            message = str(error)
        if message:
            yield seed, message


def show(device, seed, kind):
    if kind == "one-thread":
        print(one_thread.generate(seed), end="")
        return
    program, message = reduction.reduce(device, many_lanes.generate(device, seed)[0])
    print(f"{tree.source([program])}// As a .{program.suffix} file: {message or 'it agrees with its model'}")


def main():
    parser = argparse.ArgumentParser(description="Compares hipc with NumPy or with g++ on random programs.")
    parser.add_argument("first_seed", type=int)
    parser.add_argument("count", type=int, help="0 prints the program, shrunk if it is a many-lane one that differs")
    parser.add_argument("--device", choices=DEVICES, default="cpu32")
    parser.add_argument("--kind", choices=("many-lanes", "one-thread"), default="many-lanes")
    parser.add_argument("--per-file", type=int, default=10, help="how many many-lane programs to compile at once")
    arguments = parser.parse_args()
    device = DEVICES[arguments.device]
    if device.arch is None:
        parser.error(f"this machine has no {device.name} device")
    if arguments.count < 0 or arguments.per_file < 1:
        parser.error("the count must be at least 0, and --per-file at least 1")
    if arguments.count == 0:
        show(device, arguments.first_seed, arguments.kind)
        return
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.count)
    if arguments.kind == "one-thread":
        differences = one_thread_differences(device, seeds)
    else:
        differences = comparison.differences(device, seeds, arguments.per_file)
    failures = 0
    for seed, message in differences:
        failures += 1
        print(f"seed {seed}: {message}", flush=True)
    print(f"{failures} of {len(seeds)} programs differ on {device.name}")
    raise SystemExit(1 if failures else 0)


main()
