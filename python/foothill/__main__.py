"""The command-line tools of an installed package, `foothill python` and `foothill tune`."""

import argparse
import os
import runpy
import signal
import sys
from typing import NoReturn

import foothill
from foothill import _core, _installation, _usage, vendor_names
from foothill.tuning import _command


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "foothill python",
        description="Runs a script that was written for an NPU, as it is, on the simulator.",
    )
    parser.add_argument("--target", metavar="NAME|FILE.toml", help="The chip to compile for")
    parser.add_argument(
        "--shadow", action="store_true", help="Take Foothill's vendor packages over real ones"
    )
    parser.add_argument(
        "-q", "--quiet", action="store_true", help="Print no table of the launches at the end"
    )
    parser.add_argument("-m", dest="is_module", action="store_true", help="SCRIPT names a module")
    parser.add_argument("script", metavar="SCRIPT")
    parser.add_argument("arguments", metavar="...", nargs=argparse.REMAINDER)
    return parser


def _activate_triton() -> None:
    import foothill.triton

    foothill.triton.activate()


def _from_the_script_on(error: Exception) -> Exception:
    """Drops the frames that ran the script, which `python` itself would not show."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_globals.get("__file__") in (__file__, runpy.__file__):
        frames = frames.tb_next
    return error.with_traceback(frames)


def _run_script(words: list[str]) -> None:
    parser = _parser()
    given = _usage.parse(parser, words)
    if not given.is_module and not os.path.exists(given.script):
        parser.error(f"there is no file {given.script}")
    if given.target:
        try:
            _core.Target(given.target)
        except _core.InputError as error:
            parser.exit(2, f"{error}\n")
        is_file = os.path.isfile(given.target)
        os.environ["FOOTHILL_TARGET"] = os.path.abspath(given.target) if is_file else given.target
    if given.shadow:
        os.environ["FOOTHILL_VENDOR_NAMES"] = "always"
    vendor_names.load_with_torch()
    vendor_names.after_import("triton", _activate_triton)

    sys.argv = [given.script, *given.arguments]
    sys.path[0] = os.getcwd() if given.is_module else os.path.dirname(os.path.abspath(given.script))
    with foothill.record() as launches:
        try:
            if given.is_module:
                runpy.run_module(given.script, run_name="__main__", alter_sys=True)
            else:
                runpy.run_path(os.path.abspath(given.script), run_name="__main__")
        except Exception as error:
            sys.stdout.flush()
            sys.excepthook(type(error), _from_the_script_on(error), error.__traceback__)
            sys.exit(1)
        finally:
            if (launches or launches.eager_ops) and not given.quiet:
                sys.stdout.flush()
                print(launches, file=sys.stderr)


def _become(name: str) -> NoReturn:
    # Python ignores these, and a program inherits that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    program = _installation.program(name)
    os.execv(program, [str(program), *sys.argv[1:]])


def main() -> None:
    if sys.argv[1:2] == ["tune"]:
        sys.exit(_command.main(sys.argv[2:]))
    if sys.argv[1:2] != ["python"]:
        _become("foothill")
    _run_script(sys.argv[2:])


def tool() -> NoReturn:
    """Runs the native program that has this script's name."""
    _become(os.path.basename(sys.argv[0]))


if __name__ == "__main__":
    main()
