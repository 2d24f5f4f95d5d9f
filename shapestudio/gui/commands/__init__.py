"""What the actions do. Each function takes the window, asks what it must, and calls `study` or `files`."""
