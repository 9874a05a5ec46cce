"""Labelling new documents with a finished taxonomy."""
