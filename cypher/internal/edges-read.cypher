// All that some consumers' edges hold, for merging: one record a consumer. The subquery lets each
// record leave at once, so the server never holds them all.
UNWIND $consumers AS id
MATCH (consumer:Consumer {id: id})
CALL (consumer) {
  MATCH (consumer)-[edge:PURCHASED]->(product:Product)
  WHERE edge.graphrec
  RETURN collect(product.id) AS product,
         collect(edge.weight) AS weight,
         collect(coalesce(edge.time_ms, $no_time)) AS time_ms,
         collect(coalesce(edge.order, '')) AS order,
         collect(coalesce(edge.source, '')) AS source,
         collect(coalesce(size(edge.weights), 1)) AS events,
         collect(CASE WHEN edge.weights IS NOT NULL
                 THEN [edge.weights, edge.times, edge.orders, edge.sources] END) AS lists
}
RETURN id AS consumer, product, weight, time_ms, order, source, events, lists;
