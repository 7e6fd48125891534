import sys

from pylda.cli import main

sys.exit(main())
