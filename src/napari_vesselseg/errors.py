"""Failures that a user can act on. Each reads as one sentence: the subject, the cause, what to do."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePath


class VesselsegError(Exception):
    """Shown to the user as it is, with no traceback."""

    def __init__(self, subject: object, cause: str, remedy: str) -> None:
        super().__init__(str(subject), cause, remedy)
        self.subject, self.cause, self.remedy = str(subject), cause, remedy

    def __str__(self) -> str:
        return f"{self.subject}: {self.cause}; {self.remedy}."

    @property
    def brief(self) -> str:
        """With a file's name in place of its path, for where there is little room."""
        subject = PurePath(self.subject)
        return str(self).replace(self.subject, subject.name, 1) if subject.is_absolute() else str(self)


class ChoiceNeeded(VesselsegError):
    """The input is ambiguous. `choices` maps each value that `option` accepts to its description."""

    def __init__(self, subject: object, cause: str, option: str, choices: Mapping[str, str]) -> None:
        listed = ", ".join(f"{value} ({meaning})" for value, meaning in choices.items())
        super().__init__(subject, cause, f"choose with --{option}: {listed}")
        self.option, self.choices = option, dict(choices)


class Cancelled(Exception):
    """The user stopped the work."""


def damaged(path: object, cause: str = "the file is cut short or damaged") -> VesselsegError:
    return VesselsegError(path, cause, "copy or export it again")


@contextmanager
def reading(path: object) -> Iterator[None]:
    """Turn whatever a file library raises into a sentence about `path`."""
    try:
        yield
    except VesselsegError:
        raise
    except FileNotFoundError as error:
        raise VesselsegError(path, "there is no such file or folder", "check the path") from error
    except PermissionError as error:
        raise VesselsegError(path, "it may not be read", "check its permissions") from error
    except MemoryError as error:
        raise VesselsegError(path, "it does not fit in memory", "close other programs or crop it") from error
    except Exception as error:
        raise damaged(path) from error
