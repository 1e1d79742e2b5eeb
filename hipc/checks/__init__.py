"""The CPU's checker: the passes that add checks to a kernel, and the race detector that they call."""
