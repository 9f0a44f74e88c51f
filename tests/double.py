"""Runs `gpusem hw` against the stand-in for the driver that double/driver.c describes."""

import json
import shlex
import subprocess

from support import BUILD, cuda_tool, gpusem, run


def environment(**settings):
    env = {f"GPUSEM_DOUBLE_{name}": str(value) for name, value in settings.items()}
    return env | {"LD_LIBRARY_PATH": str(BUILD / "tests" / "double")}


def hw(*arguments, **settings):
    return run(BUILD / "gpusem", "hw", *arguments, check=False, env=environment(**settings))


def closing(result):
    return result.returncode, result.stdout.splitlines()[-1]


def link_command(chip, is_relocatable=True):
    """For LINK. The driver's linker takes relocatable code, which is laid out unlike a whole program."""
    ptxas = f"{shlex.quote(cuda_tool('ptxas'))} -arch=sm_{chip} linked.ptx"
    if not is_relocatable:
        return f"{ptxas} -o linked.cubin"
    nvlink = f"{shlex.quote(cuda_tool('nvlink'))} -arch=sm_{chip}"
    return f"{ptxas} -c -o linked.o && {nvlink} linked.o -o linked.cubin"


def variants_with_kernels(chip):
    """All that are evaluated, but for the reductions that nothing can wait for."""
    forms = json.loads(gpusem("list", "-t", f"ptx:{chip}", "--json").stdout)
    texts = [v["text"] for form in forms for v in form["variants"] if v["grade"] != "described"]
    return [text for text in texts if ".async" not in text or ".bulk_group" in text or ".mbarrier::" in text]


def outputs_are_the_same(table, other):
    """Over ranges that reach every reduced argument, with as many bits as any input shows."""
    ranges = [
        ("rcp.approx.ftz.f32", 0x3F800000, 1),
        ("rsqrt.approx.ftz.f32", 0x3F800000, 2),
        ("sqrt.approx.ftz.f32", 0x3F800000, 2),
        ("ex2.approx.ftz.f32", 0x3F800000, 1),
        ("lg2.approx.ftz.f32", 0x3F000000, 2),
        ("sin.approx.ftz.f32", 0x40000000, 2),
        ("tanh.approx.f32", 0x3B800000, 11),
    ]

    def sweep(path, spelling, first, binades):
        options = ["--from", str(first), "--count", str(binades << 23), "--sfu-table", path]
        command = [BUILD / "gpusem", "sweep", "-t", "ptx:sm_90", spelling, *options]
        return subprocess.run(command, capture_output=True, check=True).stdout

    return all(sweep(table, *each) == sweep(other, *each) for each in ranges)
