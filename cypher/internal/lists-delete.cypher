// Remove those lists.
UNWIND $element AS element
MATCH (consumer:Consumer)
WHERE elementId(consumer) = element
OPTIONAL MATCH (consumer)-[old:RECOMMENDED]->(:Product)
WHERE old.graphrec AND old.published_at <> $published_at
DELETE old
RETURN count(DISTINCT consumer) AS written;
