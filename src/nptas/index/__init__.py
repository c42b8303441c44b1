"""The live session index and its Numba kernels: arrays and integers, no files or options."""
