"""Propagation and top-n over scipy arrays. It knows no ids and no algorithm names.

Every primitive exists twice: in `plain`, on scipy, and in `compiled`, on numba. Both add the same
float32 terms in the same order, so a list does not depend on which of them made it.
"""
