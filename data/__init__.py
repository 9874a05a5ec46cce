"""Example configs and small model-written corpora. `taxoloom examples` copies them out of the installed package."""
