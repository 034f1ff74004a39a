"""The Verifier: methods gather evidence, and a policy decides what it amounts to."""
