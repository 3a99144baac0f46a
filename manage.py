#!/usr/bin/env python
from analytics_site.cli import main

if __name__ == "__main__":
    main()
