// One batch of graphrec's nodes loses the properties that loads gave them.
MATCH (node:Consumer|Product)
WHERE node.graphrec
WITH node, CASE WHEN node:Consumer THEN {graphrec_orders: null} ELSE $blank END AS blank
WHERE any(key IN keys(node) WHERE key IN keys(blank))
WITH node, blank LIMIT $limit
SET node += blank
RETURN count(node) AS written;
