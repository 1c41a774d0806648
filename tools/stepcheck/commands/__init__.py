"""One module for each subcommand. Heavy imports wait until it runs."""
