import sys

from knoblab.cli import main

sys.exit(main())
