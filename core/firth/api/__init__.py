"""The Python interface: `Model`, `Client`, `AsyncClient` and the query methods that they share."""
