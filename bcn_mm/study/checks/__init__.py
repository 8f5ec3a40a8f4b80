"""What `bcn-mm verify` asks of the records. Each check gives the problems that it finds, one a line."""
