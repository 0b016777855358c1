"""The built-in routes, one to a file."""

from coablate.plugins.loading import import_all

import_all(__name__)
