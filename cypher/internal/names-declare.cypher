// Register names of properties and relationship types, without writing any data.
CALL () { UNWIND $properties AS name CALL db.createProperty(name) }
CALL () { UNWIND $types AS name CALL db.createRelationshipType(name) };
