"""The settings under which a request is carried out."""

from coablate.caller import argument
from coablate.errors import require
from coablate.settings import Settings, load_settings, load_shared_settings


def settings_for(remote: bool) -> Settings:
    """Unless it is `remote`, work keeps its text away from a stack that the settings name."""
    if not remote:
        return load_settings()
    require(
        load_settings().names_a_stack,
        f"{argument('remote')} needs the stack's COABLATE_PREFECT_URL and COABLATE_S3_URL. In the "
        'folder of docker-compose.yml, run: eval "$(docker compose run --rm -T env)"',
    )
    return load_shared_settings()
