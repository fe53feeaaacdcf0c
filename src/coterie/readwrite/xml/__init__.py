"""Reading XML safely into columns, for GraphML, GEXF and XGMML."""
