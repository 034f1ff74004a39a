"""Controlled comparisons of ways to solve and verify."""
