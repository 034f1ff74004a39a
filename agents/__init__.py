"""The roles: Solver, Verifier, Summarizer, and adapters for users' own agents."""
