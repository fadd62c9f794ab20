"""Logic that runs anywhere. It does no I/O: time and bytes are arguments."""
