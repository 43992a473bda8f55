"""The environment in which the numerical libraries use one thread."""

# Cores go to separate workers, and sums in one thread come out the same on every machine.
ONE_THREAD = {
    f"{library}_THREADS": "1"
    for library in ("OMP_NUM", "OPENBLAS_NUM", "MKL_NUM", "BLIS_NUM", "VECLIB_MAXIMUM")
}
