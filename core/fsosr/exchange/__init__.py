"""Label tables in, labelled sets out."""
