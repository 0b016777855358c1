"""The kinds of intervention, one to a file. A subclass of `Edit` that sets `key` is an edit."""

from coablate.plugins.loading import import_all

import_all(__name__)
