"""The `cutline` command: it reads options, calls the library, and writes what a view gives it."""
