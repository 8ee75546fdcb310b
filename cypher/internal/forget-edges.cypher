// One batch of the edges that graphrec wrote for some consumers.
MATCH (consumer:Consumer)-[edge]->()
WHERE consumer.id IN $consumers AND edge.graphrec
WITH edge LIMIT $limit
DELETE edge
RETURN count(edge) AS written;
