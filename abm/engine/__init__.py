"""Runs the same Python functions interpreted or compiled. Numba is used nowhere else."""
