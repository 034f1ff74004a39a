"""Reading and checking mathematics, and the Solver's tools. Nothing here needs a model."""
