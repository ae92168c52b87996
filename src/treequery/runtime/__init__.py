"""How kernels become machine code and run on all cores. Knows nothing of trees.

The contract:

- A `@kernel` is a Python function that Numba compiles. It declares what it takes (`types.py`),
  and returns nothing, a number or a tuple of numbers. It may call `@inline` functions, other
  kernels and `intrinsics`. It cannot allocate: NumPy makes every array that it fills.
- Every call passes through one piece of compiled code (`entry.py`), which checks the arguments
  against the declaration. Any other type is a TypeError. Indexes are not checked, unless
  NUMBA_BOUNDSCHECK=1 is set.
- Machine code comes from the wheel's library, or else from a cache on disk, or else from Numba
  (`machine_code.py`). Its name has a stamp of its source, so stale code is never found. Only
  `compiler.py` imports Numba.
- A kernel is serial and releases the GIL. `threads.py` spreads chunks of work over the cores.

To debug a kernel, call `print` in it. It is then compiled afresh in each process.
"""
