"""Running systems, and the pools that become ballots."""
