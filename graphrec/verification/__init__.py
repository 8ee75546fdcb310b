"""Cross-checking the matrix scores with graph walks, over NetworkX or in Cypher."""

from graphrec.verification.comparison import Verification
from graphrec.verification.in_networkx import verify_graph

__all__ = ["Verification", "verify_graph"]

# To come, from in_neo4j.py, with an empty `algorithms` for all that have a walk:
# verify_neo4j(store, algorithms, *, sample, seed, min_weight) -> Verification
