"""What users keep: saved views and tours."""
