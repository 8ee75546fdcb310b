"""From a table to events or attributes: what its columns and values mean."""
