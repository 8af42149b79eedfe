"""What can go wrong, besides a wrong argument or a file that cannot be read."""


class Error(Exception):
    """The base of this package's exceptions."""

    __module__ = "tosa_aot"


class CompileError(Error):
    """The compiler refused the model or an option. The message is its own."""

    __module__ = "tosa_aot"


class LoadError(Error):
    """The file is not a library of tosa-aot's that can run on this machine."""

    __module__ = "tosa_aot"


class RunError(Error):
    """The model could not start, or a call failed. `status` is the C ABI's `tosa_aot_status`."""

    __module__ = "tosa_aot"

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.status = status

    def __str__(self) -> str:
        return str(self.args[0])
