"""Cross-checking the matrix scores with graph walks, over NetworkX or in Cypher."""
