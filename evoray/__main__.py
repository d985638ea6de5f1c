import sys

from evoray.cli.main import main

sys.exit(main())
