"""The service: a workspace of runs, over HTTP."""
