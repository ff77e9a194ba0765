import sys

from whatsit.service.cli import main

if __name__ == "__main__":
    sys.exit(main())
