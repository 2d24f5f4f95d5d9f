"""One module for each exchange format. Readers give points with y down."""
