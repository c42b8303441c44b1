"""What `nptas.clicks.reader` is made of. DuckDB parses; these modules know about click logs."""
