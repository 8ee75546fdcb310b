// Replace whole lists in one transaction. An element id may pass to another node between
// transactions, so each is checked against the key.
UNWIND range(0, size($element) - 1) AS row
MATCH (consumer:Consumer)
WHERE elementId(consumer) = $element[row] AND consumer.id = $key[row]
CALL (consumer) {
  MATCH (consumer)-[old:RECOMMENDED]->(:Product)
  WHERE old.graphrec
  DELETE old
}
CALL (consumer, row) {
  UNWIND $entries[row] AS entry
  MATCH (product:Product)
  WHERE elementId(product) = entry[0] AND product.id = entry[1]
  CREATE (consumer)-[new:RECOMMENDED {
    graphrec: true, rank: entry[2], score: entry[3], basis: entry[4], length: size($entries[row]),
    algorithm: $algorithm, published_at: $published_at,
    owned: CASE WHEN $include_owned AND EXISTS { (consumer)-[:PURCHASED|SEEN]->(product) } THEN true END
  }]->(product)
  RETURN count(new) AS created
}
RETURN count(CASE WHEN created = size($entries[row]) THEN 1 END) AS written;
