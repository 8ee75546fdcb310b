// The paths behind a recommendation: the consumer's own products that lead to it, through others.
// :param {consumer: 'C042', product: 'P17', n: 10}
//
// A path's strength is what it carries in network-based inference. The consumers on the way are
// counted and not named, so the rows can be shown to a shopper.
MATCH (target:Consumer {id: $consumer})
MATCH (wanted:Product {id: $product})<-[:PURCHASED]-(peer:Consumer)
WHERE peer <> target
MATCH (peer)-[:PURCHASED]->(product:Product)
WITH target, wanted, peer, collect(DISTINCT product) AS products
UNWIND products AS owned
WITH target, wanted, owned, count(peer) AS paths, sum(1.0 / size(products)) AS carried
WHERE owned <> wanted AND EXISTS { (target)-[:PURCHASED]->(owned) }
MATCH (owned:Product)<-[:PURCHASED]-(buyer:Consumer)
WITH owned, paths, carried, count(DISTINCT buyer) AS degree
RETURN owned.id AS product, owned.name AS name, paths, carried / degree AS strength
ORDER BY strength DESC, product
LIMIT toInteger($n);
