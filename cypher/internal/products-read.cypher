// The properties of some products, or of all for a null list, without lists such as embeddings.
CALL () {
  MATCH (product:Product) WHERE $products IS NULL RETURN product
  UNION ALL
  UNWIND $products AS id MATCH (product:Product {id: id}) RETURN product
}
WITH product, [key IN keys(product) WHERE NOT product[key] IS :: LIST<ANY>] AS keys
WHERE product.id IS NOT NULL
RETURN product.id AS id, keys, [key IN keys | product[key]] AS values;
