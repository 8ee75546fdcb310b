// A consumer's published list, less what they have bought since. Anyone else gets popular products.
// :param {consumer: 'C042', n: 10}
OPTIONAL MATCH (consumer:Consumer {id: $consumer})

// Neo4j has no snapshot reads, so a read can straddle the commit that replaces this very list.
// Each edge knows its run and the length of its list, and a torn list is read again.
WITH consumer, reduce(list = [], attempt IN range(1, 3) |
  CASE WHEN size(list) > 0 AND all(entry IN list WHERE entry.length = size(list) AND entry.run = list[0].run)
  THEN list ELSE COLLECT {
    MATCH (consumer)-[listed:RECOMMENDED]->(product:Product)
    WHERE listed.graphrec
    RETURN listed {.rank, .score, .basis, .owned, .length, run: listed.published_at, node: product}
  } END
) AS list

CALL (list) {
  UNWIND list AS entry
  RETURN entry.node AS product, entry.rank AS rank, entry.score AS score, entry.basis AS basis,
         entry.owned AS owned
  UNION ALL
  // The popular list that was published, under the same rules.
  WITH list WHERE size(list) = 0
  MATCH (marker:Graphrec {graphrec: true})
  UNWIND range(1, coalesce(size(marker.popular_Product), 0)) AS rank
  MATCH (product:Product {id: marker.popular_Product[rank - 1]})
  RETURN product, rank, null AS score, 'popular' AS basis, null AS owned
  UNION ALL
  // Before anything is published: the products with the most consumers.
  WITH list
  WHERE size(list) = 0 AND NOT EXISTS { (marker:Graphrec WHERE marker.popular_Product IS NOT NULL) }
  MATCH (buyer:Consumer)-[:PURCHASED]->(product:Product)
  WITH product, count(DISTINCT buyer) AS buyers
  RETURN product, -buyers AS rank, null AS score, 'popular' AS basis, null AS owned
}
WITH consumer, product, rank, score, basis, owned
WHERE owned OR NOT EXISTS { (consumer)-[:PURCHASED|SEEN]->(product) }
RETURN product.id AS product, product.name AS name, score, basis
ORDER BY rank, product
LIMIT toInteger($n);
