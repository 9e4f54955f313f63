"""`python -m cutline`."""

from cutline.command.main import main

raise SystemExit(main())
