#!/usr/bin/env python
"""The same as the `goldstd` command."""

from goldstd.site.cli import main

if __name__ == "__main__":
    main()
