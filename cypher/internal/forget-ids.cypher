// Make consumers anonymous. Pruning then removes those to whom nobody else has attached anything.
MATCH (consumer:Consumer)
WHERE consumer.id IN $consumers AND consumer.graphrec
REMOVE consumer.id, consumer.graphrec_orders
RETURN count(consumer) AS found,
       count(CASE WHEN EXISTS { (consumer)--() } OR size(labels(consumer)) > 1
                    OR size(keys(consumer)) > 1 THEN 1 END) AS kept;
