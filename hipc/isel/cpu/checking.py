"""The CPU target with `checks="basic"` or `"all"`.

    origins      finds the object that each pointer came from
    instrument   puts a `Check` before each access, and tags the pointers whose origin would be lost
    bounds       proves, once for a whole block, that checks will pass
    emitter      writes the checks of "basic", with the help of `support.ll`
    footprints   finds what a kernel does to each array, since most cannot race
    races        adds the calls to the detector of races and uninitialised reads, `detector.cu`

`hipc.runtime.faults` puts what they find into words.
"""

from hipc import ir
from hipc.isel.cpu.checked import BasicEmitter
from hipc.isel.cpu.races import RaceEmitter
from hipc.targets import Configuration


def CheckedEmitter(module: ir.Module, configuration: Configuration) -> BasicEmitter:
    return (RaceEmitter if configuration.checks == "all" else BasicEmitter)(module, configuration)
