"""What the actions do. Each takes the window, asks what it must, and calls `study` or `files`."""
