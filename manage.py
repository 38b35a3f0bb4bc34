#!/usr/bin/env python
"""Django's own commands: migrate, createsuperuser, changepassword, shell and the rest."""

import os
import sys

from django.core.management import execute_from_command_line

from agent.errors import Refused

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "apps.site.settings")
    try:
        execute_from_command_line()
    except Refused as error:
        sys.exit(str(error))
