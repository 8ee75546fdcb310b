// The nodes that still have a list from another run.
MATCH (consumer:Consumer)
WHERE EXISTS {
  (consumer)-[old:RECOMMENDED WHERE old.graphrec AND old.published_at <> $published_at]->(:Product)
}
RETURN elementId(consumer) AS element;
