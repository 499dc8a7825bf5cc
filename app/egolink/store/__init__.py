"""Where the graph lives: embedded Oxigraph or a SPARQL endpoint, read through query files."""
