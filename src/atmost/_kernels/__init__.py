"""All the code that extends Numba. Importing its modules imports Numba, so a class does that only when it searches.

Every kernel is written one way. Python allocates a `Struct` of views and integers, calls `link_kernels`, and passes the
struct to an `entry_point`, which may call other entry points and `routine`s.

linking     declaring kernels, and compiling them
structs     what an entry point takes
views       arrays, as kernels see them
lanes       vectors of integers
intrinsics  single instructions
cache       machine code on disk
hooks       the private parts of Numba that make all this quick, any of which may be missing
"""
