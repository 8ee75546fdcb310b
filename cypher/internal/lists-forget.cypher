// One batch of the recommendations that were published for some consumers.
MATCH (consumer:Consumer)-[listed:RECOMMENDED]->()
WHERE consumer.id IN $consumers AND listed.graphrec
WITH listed LIMIT $limit
DELETE listed
RETURN count(listed) AS written;
