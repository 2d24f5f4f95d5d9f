"""The commands. They parse, call `study` and `files`, and print."""
