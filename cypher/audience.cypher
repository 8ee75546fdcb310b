// The consumers most likely to buy a product, as published, less those who have bought it since.
// :param {product: 'P17', n: 10}
// An id that is given as a number, such as 42 or JavaScript's 42.0, also finds the text '42'.
MATCH (product:Product WHERE product.id IN [$product,
  toStringOrNull(CASE $product WHEN toIntegerOrNull($product) THEN toIntegerOrNull($product) ELSE $product END)]
)-[listed:AUDIENCE]->(consumer:Consumer)
WHERE listed.graphrec AND NOT EXISTS { (consumer)-[:PURCHASED|SEEN]->(product) }
RETURN consumer.id AS consumer, listed.score AS score
ORDER BY listed.rank
LIMIT toInteger($n);
