"""Runs the suites that are named, or all of them, and prints Markdown tables."""

import argparse
import platform
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from threadpoolctl import threadpool_info

import pylda
from pylda._runtime.threads import thread_limit

SUITES = {
    "fit": "core:fit",
    "predict": "core:predict",
    "eigh": "core:eigh",
    "memory": "scale:memory",
    "stream": "scale:stream",
    "threads": "scale:threads",
    "selection": "features:selection",
    "decoding": "decoding:decoding",
    "analysis": "analysis:analysis",
    "faces": "faces:faces",
    "accuracy": "accuracy:accuracy",
    "others": "features:others",
    "reading": "files:reading",
    "commands": "files:commands",
    "sweep": "sweep:sweep",
}


def cpu() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return names[0] if names else platform.processor()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=", ".join(SUITES))
    parser.add_argument(
        "--seed", type=int, default=0, help="draws the shapes of sweep and analysis"
    )
    parser.add_argument("--cases", type=int, default=48, help="the size of the sweep")
    parser.add_argument("--chart", metavar="PNG", help="save the chart of the fit suite")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"no such suite: {', '.join(unknown)}")
    kernel = pylda.kernels.current()
    blas = {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"}
    print(f"{cpu()}, {thread_limit()} threads, pylda kernel {kernel}, BLAS kernel {blas}")
    print(", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "scikit-learn")))
    for name in arguments.suites or SUITES:
        module, function = SUITES[name].split(":")
        print(f"\n## {name}")
        try:
            getattr(import_module(f"bench.{module}"), function)(arguments)
        except FileNotFoundError as error:
            print(f"The rest of this suite needs {error.filename}.")


if __name__ == "__main__":
    main()
