"""The CLI, with one module per command. Slow imports are deferred until a command runs."""

import pkgutil
from importlib import import_module
from types import ModuleType
from typing import Any

import click

from anthropometry.core.errors import InputError
from anthropometry.core.version import __version__
from anthropometry.parallel.memory import retain_freed_memory


class StartupError(click.ClickException):
    exit_code = 2


class PackageCommandGroup(click.Group):
    """A group whose commands are the modules of a package, each defining `command`."""

    def __init__(self, name: str, package: ModuleType, **kwargs: Any) -> None:
        super().__init__(name, **kwargs)
        self.package = package

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules(self.package.__path__)
        return [module.name for module in modules if not module.name.startswith("_")]

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{self.package.__name__}.{name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        retain_freed_memory()
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (InputError, OSError) as error:
            raise StartupError(str(error)) from error


main = PackageCommandGroup(
    "anthropometry",
    import_module(__name__),
    help="Measure people from a front photo, a side photo and their height.",
    context_settings={"help_option_names": ["-h", "--help"]},
)
click.version_option(__version__)(main)
