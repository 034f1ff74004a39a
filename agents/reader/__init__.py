"""The Reader, which turns a picture into text."""
