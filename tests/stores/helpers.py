from functools import partial

from graphrec.errors import StoreError
from tests import helpers

refusal = partial(helpers.refusal, error=StoreError)


def contents(database, *, ours=True):
    """Every node and relationship but the marker, in a form that can be compared."""

    def spelled(labels, properties):
        return repr((sorted(labels), sorted(properties.items())))

    [row] = database.run(
        """
        RETURN COLLECT {
          MATCH (node WHERE NOT node:Graphrec AND ($ours OR node.graphrec IS NULL))
          RETURN [elementId(node), labels(node), properties(node)]
        } AS nodes, COLLECT {
          MATCH (a)-[edge WHERE $ours OR edge.graphrec IS NULL]->(b)
          RETURN [elementId(a), elementId(b), type(edge), properties(edge)]
        } AS edges
        """,
        ours=ours,
    )
    nodes = {element: spelled(*rest) for element, *rest in row["nodes"]}
    links = [
        f"{nodes.get(start)} {spelled([kind], properties)} {nodes.get(end)}"
        for start, end, kind, properties in row["edges"]
    ]
    return sorted([*nodes.values(), *links])
