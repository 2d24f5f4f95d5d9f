"""Results as figures: plain values that the window, the exports and the report all draw."""
