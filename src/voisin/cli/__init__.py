"""The `voisin` command: arguments in, results out."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import NoReturn

from cyclopts import App, CycloptsError, Group, Parameter

from voisin.cli.precompilation import share_compilation
from voisin.core.errors import VoisinError
from voisin.core.notices import escape_control_codes, suppress_notices

BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141
GC_THRESHOLD = 500_000

# Each verb is the function of that name in voisin.cli.<verb>, imported only when it runs.
COMMANDS = {
    "Texts": {
        "compare": "Score how close two texts are, or each pair in a file.",
        "match": "Pair the texts or records of one collection with those of another.",
        "search": "Find the texts nearest to a query.",
        "index": "Store a collection for repeated searches.",
        "dedupe": "Drop certain duplicates, and flag possible ones.",
        "summarize": "Select the sentences that summarize one or many documents.",
    },
    "Models": {
        "build": "Build a model from a Wikipedia or from your own texts.",
        "extract": "Save the plain texts of a dump or of a directory of documents.",
        "update": "Add texts to a model or an index, or remove some.",
        "info": "Describe a model, or list the installed ones.",
    },
    "Studying a measure": {
        "evaluate": "Check scores, matches or summaries against human judgements.",
        "tune": "Fit a measure's settings to your own judgements.",
        "profile": "Count the words and parts of speech in sets of pairs.",
        "annotate": "Write a page on which people rate pairs.",
        "agreement": "Compare annotators' ratings, and average them.",
    },
}


def create_app(selected_verb: str | None = None) -> App:
    """Return the application. `selected_verb` shows its own docstring in place of its summary."""
    app = App(
        name="voisin",
        help="Tells which texts and records say the same thing, and why.\n\n"
        "Example: voisin match abstracts.xlsx papers/ -o pairs.csv",
        # Importing Markdown's parser would be a third of the time of `voisin --help`.
        help_format="markdown"
        if any(selected_verb in verbs for verbs in COMMANDS.values())
        else "plaintext",
        default_parameter=Parameter(negative=()),
        suppress_keyboard_interrupt=False,
        result_action="return_value",
    )
    for rank, (title, verbs) in enumerate(COMMANDS.items()):
        group = Group(title, sort_key=rank)
        for order, (verb, summary) in enumerate(verbs.items()):
            help_text = None if verb == selected_verb else summary
            app.command(f"voisin.cli.{verb}:{verb}", group=group, help=help_text, sort_key=order)
    app.register_install_completion_command(help="Install completion for bash, zsh or fish.")
    return app


def run_process() -> None:
    """Run the command as the whole process."""
    # Loading Numba and polars allocates many objects and little garbage. Collection, during
    # the run and at exit, would take a quarter of a short run.
    gc.set_threshold(GC_THRESHOLD)
    try:
        with share_compilation(sys.argv[1:]):
            main()
    finally:
        if "torch" not in sys.modules:  # Its libraries complain of objects that outlive Python.
            gc.freeze()


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and turn expected exceptions into a short message and an exit status."""
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    _configure_stdout()
    try:
        with suppress_notices("--quiet" in tokens or "-q" in tokens):
            create_app(*tokens[:1])(tokens, print_error=False, exit_on_error=False)
        sys.stdout.flush()
    except VoisinError as error:
        _exit_with_message(BAD_INPUT, str(error))
    except CycloptsError as error:
        verb = " ".join(["voisin", *(error.command_chain or ())])
        _exit_with_message(BAD_INPUT, f"{' '.join(str(error).split())}\nSee {verb} --help.")
    except MemoryError:
        _exit_with_message(
            BAD_INPUT, "Out of memory. Close other programs, or give fewer texts at a time."
        )
    except KeyboardInterrupt:
        _exit_with_message(INTERRUPTED, "Interrupted.")
    except BrokenPipeError:
        _discard_stdout()
        sys.exit(PIPE_CLOSED)
    except OSError as error:
        _discard_stdout()
        path_prefix = f"{error.filename}: " if error.filename else ""
        _exit_with_message(BAD_INPUT, f"{path_prefix}{error.strerror or error}.")


def _configure_stdout() -> None:
    """Make stdout UTF-8, and make every incomplete write to it raise `OSError`."""
    if sys.stdout is None:  # Closed by the shell: writing to a read-only descriptor fails too.
        sys.stdout = os.fdopen(os.open(os.devnull, os.O_RDONLY), "w")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # With PYTHONUNBUFFERED, the stream is raw, and Python ignores a short write to it.
        if sys.stdout is sys.__stdout__ and isinstance(sys.stdout.buffer, io.FileIO):
            sys.stdout = os.fdopen(sys.stdout.fileno(), "w", buffering=1, closefd=False)
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")


def _exit_with_message(code: int, message: str) -> NoReturn:
    print(escape_control_codes(message), file=sys.stderr)
    sys.exit(code)


def _discard_stdout() -> None:
    """Redirect stdout to the null device, so that the flush at exit cannot fail again."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
