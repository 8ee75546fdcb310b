// What the consumers of one product also have, with their number and their share.
// :param {product: 'P17', n: 10}
MATCH (anchor:Product {id: $product})<-[:PURCHASED]-(buyer:Consumer)
WITH anchor, collect(DISTINCT buyer) AS buyers
UNWIND buyers AS buyer
WITH anchor, buyer, size(buyers) AS degree
MATCH (buyer)-[:PURCHASED]->(product:Product)
WHERE product <> anchor
WITH product, degree, count(DISTINCT buyer) AS consumers
RETURN product.id AS product, product.name AS name, consumers, toFloat(consumers) / degree AS share
ORDER BY consumers DESC, product
LIMIT toInteger($n);
