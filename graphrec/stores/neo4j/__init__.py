"""The Neo4j store. Only `connection` imports the driver."""
