"""`python -m rin_hw.build` is `rin-hw build`."""

import sys

from rin_hw.cli import main

if __name__ == "__main__":
    main(["build", *sys.argv[1:]])
