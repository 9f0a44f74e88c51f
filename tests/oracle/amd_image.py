"""Compiles functions for an AMD chip, and steps them with gcn-sequence."""

import re
import subprocess

from support import BUILD, run, tool


def build(target, source):
    """Writes `image.so`, whose offsets are its addresses, and returns each function's address."""
    chip, _, wave = target.partition(":")
    options = [f"-mcpu={chip}", *(["-mattr=+wavefrontsize64"] if wave else [])]
    run(
        tool("llc-22"), "-mtriple=amdgcn-amd-amdhsa", *options, "-filetype=obj", "-o", "image.o", stdin=source
    )
    run(
        tool("ld.lld-22"),
        "-shared",
        "-Bsymbolic",
        "-zseparate-loadable-segments",
        "image.o",
        "-o",
        "image.so",
    )
    symbols = run(tool("llvm-nm-22"), "image.so").stdout
    return {name: address for address, name in re.findall(r"(\w+) T (\w+)", symbols)}


def run_function(target, *arguments, stdin=b""):
    command = [BUILD / "tests" / "gcn-sequence", target, "image.so", *arguments]
    return subprocess.run(command, input=stdin, capture_output=True).stdout
