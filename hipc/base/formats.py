"""The grammar of a `printf` format, which sema, the emitters and the runtime must read alike."""

import re

# Flags, width, precision, size and letter. Any other `%` is printed as it stands.
CONVERSION = re.compile(rb"%([-+ #0']*)(\*|\d*)(?:\.(\*|\d*))?(hh|h|ll|l|L|j|z|t|)([diouxXcspfFeEgGaA%])")
MAX_FIELD = 1 << 16  # a greater width or precision counts as this
