"""Recommendations from a sparse consumer-product graph, in Neo4j or in memory."""
