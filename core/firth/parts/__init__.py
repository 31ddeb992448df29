"""Optional parts of a model. They do not import each other."""
