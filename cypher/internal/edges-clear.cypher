// One batch of all the edges that graphrec wrote from its own nodes.
MATCH (node:Consumer|Product)-[edge]->()
WHERE node.graphrec AND edge.graphrec
WITH edge LIMIT $limit
DELETE edge
RETURN count(edge) AS written;
