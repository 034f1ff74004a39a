"""Model clients: any OpenAI-compatible endpoint, the embedded model, and scripts for tests."""
