"""A study's tables. Each is a function, under its name in `coablate.data.outputs.SCHEMAS`."""

from coablate.plugins.loading import import_all

import_all(__name__)
