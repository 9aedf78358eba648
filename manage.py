#!/usr/bin/env python
from wildlife_site.cli import main

if __name__ == "__main__":
    main()
