"""The workspaces and their parts. Views talk to the session and the selection only."""
