// A database in format 1, which every later release must open whole. Never edit this file:
// a new format gets a file of its own.
CREATE (:Graphrec {
  graphrec: true, format_version: 1, identity: 'fc5defe1724c558c', revision: 2,
  schema: '{"consumer_key": "id", "consumer_label": "Consumer", "own": false, "product_key": "id", "product_label": "Product", "relationship": "PURCHASED", "weight_property": "weight"}',
  own_schema: 'null',
  reading: '{"consumer_column": "consumer", "date_format": "iso", "min_weight": 2.0, "name_column": "name", "order_column": "order", "product_column": "product", "products_id_column": "product", "time_column": "date", "weight_column": "quantity"}',
  attributes: ['name', 'stock', 'id'],
  salt: '28edc008407ce6db8d70cbe7f80dc1e8',
  forgotten: ['58ec9524b2c13c28cb75cd71a12f0123603e319ccefa1cee86b2a2b9fa7d6227'],
  publications: '{"loaded": {"algorithm": "nbi", "fingerprint": "82fe5397a9f82b46bcc554b4dc44b65751e988f9a4165c56a8f9afb1521bdf55", "finished": true, "min_weight": null, "n": 1, "network_edges": 2, "parameters": {"beta": 0, "neighbours": null, "resource": "binary"}, "published_at": "2025-01-01T02:00:00+00:00", "recommendations": 1, "revision": "fc5defe1724c558c:2", "rules": {"exclude": ["kettle"], "fallback": true, "include_owned": false, "max_per": [], "only": null, "where": []}}}',
  popular_Product: ['cup']
})
CREATE (ann:Consumer {graphrec: true, id: 'ann', graphrec_orders: ['1', '2']}),
       (bob:Consumer {graphrec: true, id: 'bob', graphrec_orders: ['3']}),
       (cy:Consumer {graphrec: true, id: 'cy'}),
       (cup:Product {graphrec: true, id: 'cup', name: 'Cup', graphrec_sold_as: 'Cup'}),
       (:Product {graphrec: true, id: 'kettle', name: 'Kettle', graphrec_listed_as: 'Kettle',
                  stock: 0.0, graphrec_column_id: 'B'}),
       (tea:Product {graphrec: true, id: 'tea', name: 'Sencha', graphrec_listed_as: 'Sencha',
                     graphrec_sold_as: 'Green tea', stock: 5.0, graphrec_column_id: 'A'})
CREATE (ann)-[:PURCHASED {graphrec: true, weight: 5.0, time_ms: 1706745600000, weights: [3.0, 2.0],
                          times: [1704067200000, 1706745600000], orders: ['1', '2']}]->(tea),
       (ann)-[:SEEN {graphrec: true, weight: 1.0, time_ms: 1706745600000, order: '2'}]->(cup),
       (bob)-[:PURCHASED {graphrec: true, weight: 2.0, time_ms: 1705276800000, order: '3'}]->(cup),
       (cy)-[:PURCHASED {graphrec: true, weight: 2.0, source: '14ba2ef300c2758e'}]->(cup),
       (cy)-[:PURCHASED {graphrec: true, weight: 2.0, source: '14ba2ef300c2758e'}]->(tea)
WITH bob, cup, tea, {
  graphrec: true, rank: 1, score: 0.25, length: 1, algorithm: 'nbi',
  published_at: datetime('2025-01-01T02:00:00[UTC]')
} AS entry
CREATE (bob)-[listed:RECOMMENDED]->(tea), (cup)-[there:SIMILAR_TO]->(tea), (tea)-[back:SIMILAR_TO]->(cup)
SET listed = entry, listed.basis = 'graph', there = entry, back = entry;
