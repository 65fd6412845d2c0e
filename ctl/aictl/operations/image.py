"""`aictl image import`, `tag` and `remove`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

from aictl.command import Argument, Operation
from aictl.errors import BadInput
from aictl.results import ChangeReport, one_change
from aictl.teaching.user.access import UserCommand, UserContext
from aictl.teaching.user.image_files import digest_of, open_image
from aictl.teaching.user.registry import Registry, required

ImageName = Annotated[str, Argument(metavar="NAME:TAG")]


@contextmanager
def _registry(context: UserContext) -> Iterator[Registry]:
    with context.access.images() as images:
        yield required(images.registry)


class ImageOperation(Operation, UserCommand):
    can_impersonate = False


class ImportedImage(ChangeReport):
    image: str
    digest: str


class ImportImage(ImageOperation):
    """Put an image in the registry: a user's for the tenant, and the admin's for everyone.

    Example: aictl image import detector.tar detector:1
    """

    words = "image import"
    file: Annotated[Path, Argument("From `docker save`, or an OCI layout as a folder or a tar file.")]
    name: ImageName

    def run(self, context: UserContext) -> ImportedImage:
        with open_image(self.file) as image, _registry(context) as registry:
            repository, tag = registry.reference(self.name)
            old, new = registry.digest(repository, tag), digest_of(image.manifests[-1][0])
            if old not in (None, new):
                context.confirm(f"Replace {repository}:{tag}?")
            if old != new and not context.dry_run:
                registry.push(image, repository, tag, context.say)
        return ImportedImage(
            **one_change(f"{repository}:{tag}", "import", old != new), image=f"{repository}:{tag}", digest=new
        )


class TagImage(ImageOperation):
    """Give an image one more tag. Moving a tag such as `stable` switches versions, or rolls back.

    Example: aictl image tag detector:2 stable
    """

    words = "image tag"
    name: ImageName
    tag: Annotated[str, Argument(metavar="TAG")]

    def run(self, context: UserContext) -> ChangeReport:
        with _registry(context) as registry:
            repository, old = registry.reference(self.name)
            target, new = registry.reference(self.tag if ":" in self.tag else f"{repository}:{self.tag}")
            if target != repository:
                raise BadInput(
                    "a tag stays with its image's name. For another name, import the image again.",
                    "tag_of_another_image",
                )
            is_change = registry.digest(repository, new) != registry.digest(repository, old)
            registry.tag(repository, old, new, context.dry_run)
        return one_change(f"{repository}:{new}", f"be {old}", is_change)


class RemoveImage(ImageOperation):
    """Remove one tag. The image's other tags stay.

    Example: aictl image remove detector:1
    """

    words = "image remove"
    name: ImageName

    def run(self, context: UserContext) -> ChangeReport:
        context.confirm(f"Remove {self.name}?")
        with _registry(context) as registry:
            repository, tag = registry.reference(self.name)
            registry.remove(repository, tag, context.dry_run)
        if not context.dry_run:
            context.access.withdraw_image(repository, tag)
        return one_change(f"{repository}:{tag}", "remove")
