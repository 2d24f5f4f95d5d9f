"""The workspaces and the plots in them."""
