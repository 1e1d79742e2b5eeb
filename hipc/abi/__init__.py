"""What the host and the device agree on: symbols, the layout of arguments, and how a CPU kernel is called."""
