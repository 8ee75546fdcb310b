// Do the labels hold nodes that graphrec did not create?
RETURN EXISTS { (consumer:Consumer WHERE consumer.graphrec IS NULL) } AS consumer,
       EXISTS { (product:Product WHERE product.graphrec IS NULL) } AS product;
