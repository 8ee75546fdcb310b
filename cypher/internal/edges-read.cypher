// All that some consumers' edges hold, for merging: one record a consumer.
UNWIND $consumers AS id
MATCH (consumer:Consumer {id: id})-[edge:PURCHASED]->(product:Product)
WHERE edge.graphrec
RETURN id AS consumer,
       collect(product.id) AS product,
       collect(edge.weight) AS weight,
       collect(coalesce(edge.time_ms, $no_time)) AS time_ms,
       collect(coalesce(edge.order, '')) AS order,
       collect(coalesce(edge.source, '')) AS source,
       collect(coalesce(size(edge.weights), 1)) AS events,
       collect(CASE WHEN edge.weights IS NOT NULL
               THEN [edge.weights, edge.times, edge.orders, edge.sources] END) AS lists;
