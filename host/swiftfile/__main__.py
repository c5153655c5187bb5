"""`python -m swiftfile`."""

import sys

from swiftfile.cli.main import main

sys.exit(main())
