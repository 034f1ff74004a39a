"""Reading the files that users bring: tables, logs, transcripts and pictures."""
