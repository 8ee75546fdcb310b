// A live list for any basket, through the published product network.
// :param {basket: ['P17', 'P80'], n: 10}
MATCH (held:Product)
WHERE held.id IN $basket
MATCH (held)-[similar:SIMILAR_TO]->(product:Product)
WHERE similar.graphrec AND NOT product.id IN $basket
WITH product, sum(similar.score) AS score
RETURN product.id AS product, product.name AS name, score
ORDER BY score DESC, product
LIMIT toInteger($n);
