"""What every target needs after instruction selection: LLVM's worker processes, partitioning, linking and bundles.

Importing this package costs almost nothing, so that a command can call `warm_up` before it loads the front end.
"""

from hipc.backend.pool import warm_up

__all__ = ["warm_up"]
