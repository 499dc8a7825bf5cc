"""RDF terms, their integer ids, and facts as integer arrays."""
