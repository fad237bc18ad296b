"""The errors that Saltic raises on purpose. Each message is one line, written for the user."""


class SalticError(Exception):
    """Root of every error that is the user's to mend rather than a bug."""


class InputError(SalticError):
    """An argument, a setting or a file's content is not what was asked for."""


class QueryError(InputError):
    """A query has a bad value for a known field, or is past a limit."""


class NotFoundError(SalticError):
    """The picture, crawl or annotator that was named does not exist."""


class CollectionError(SalticError):
    """A collection cannot be opened, read or written."""


class ModelUnavailableError(SalticError):
    """A model can be neither found nor downloaded. Its work stays pending."""


class PictureError(SalticError):
    """These bytes give no usable picture.

    `reason` is one of a few short phrases that summaries count by; `detail` is particular.
    """

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(reason, detail)
        self.reason = reason
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.reason}: {self.detail}" if self.detail else self.reason
