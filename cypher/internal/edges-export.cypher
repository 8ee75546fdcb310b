// The whole graph without its order ids: one record a consumer, since lists cost the driver far
// less than rows. collect() drops nulls, so each parallel list has a stand-in for them.
MATCH (consumer:Consumer)
WHERE consumer.id IS NOT NULL AND EXISTS { (consumer)-[:PURCHASED]->() }
CALL (consumer) {
  MATCH (consumer)-[edge:PURCHASED]->(product:Product)
  WHERE product.id IS NOT NULL
  WITH product, edge, edge.weights AS weights
  RETURN collect(product.id) AS product,
         collect(coalesce(edge.weight, $no_weight)) AS weight,
         collect(coalesce(edge.time_ms, $no_time)) AS time_ms,
         collect(coalesce(size(weights), 1)) AS events,
         collect(CASE WHEN weights IS NOT NULL THEN [weights, edge.times] END) AS lists
}
RETURN consumer.id AS consumer, product, weight, time_ms, events, lists;
