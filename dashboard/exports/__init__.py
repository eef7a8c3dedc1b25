"""Taking results elsewhere: figures, tables, code, methods text and tours."""
