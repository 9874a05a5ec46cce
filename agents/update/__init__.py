"""Adding new documents to a finished run."""
