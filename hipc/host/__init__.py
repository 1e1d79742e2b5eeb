"""Host code: the instances of kernel templates that it launches."""
