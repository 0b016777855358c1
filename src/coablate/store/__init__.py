"""The store of write-once files: a folder, or a bucket of MinIO or another S3 server."""

from coablate.settings import Settings
from coablate.store.base import Store, StoreEntry
from coablate.store.folder import FolderStore
from coablate.store.patient import PatientStore, patiently

__all__ = ["Store", "StoreEntry", "open_store"]


def open_store(settings: Settings, patient: bool = False) -> Store:
    """Open the store that the settings name. A patient one waits out an outage."""
    if patient:
        seconds = settings.patience_seconds
        return PatientStore(patiently(seconds, lambda: open_store(settings)), seconds)
    if not settings.stores_in_bucket:
        return FolderStore(settings.private_folder("store"))
    from coablate.store.s3 import S3Store

    return S3Store(settings)
