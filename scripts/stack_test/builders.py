"""The two programs that can pull and build an image: Docker, and buildah, which needs no engine."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from scripts.stack_test.commands import attempt, output


@dataclass(frozen=True)
class Builder:
    program: str
    build_options: tuple[str, ...] = ()

    def can_get(self, image: str) -> bool:
        """An image that is here is not pulled, since a stack that is in use may run on it."""
        if attempt(self.program, "inspect", "--type=image", image).returncode == 0:
            return True
        return attempt(self.program, "pull", image).returncode == 0

    def build(self, context: Path, target: str, image: str, arguments: Mapping[str, str]) -> None:
        given = [f"--build-arg={name}={value}" for name, value in arguments.items()]
        options = [*self.build_options, *given, "--target", target, "--tag", image]
        output(self.program, "build", *options, context)


DOCKER = Builder("docker")
BUILDAH = Builder(
    "buildah", ("--layers", "--format=docker", "--isolation=chroot", "--network=host")
)
