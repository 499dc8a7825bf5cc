"""Link prediction on one large graph: a softmax over all entities, or over a sample that a batch shares."""
