"""The Summarizer, which keeps a prompt small."""
