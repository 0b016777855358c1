"""The kinds of edit, one to a file. Each is a subclass of `Edit` that sets `key`."""

from coablate.plugins.loading import import_all

import_all(__name__)
