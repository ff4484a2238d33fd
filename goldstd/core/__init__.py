"""What every folder uses: refusals, wording, options and transactions."""
