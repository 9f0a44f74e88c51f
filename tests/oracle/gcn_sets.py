"""Holds the command's GCN sets against LLVM's, apart from that oracle's known errors."""

import fcntl
import re

import pytest
from llvm_mc import cpu_and_features
from support import BUILD, CDNA, GENERATIONS, RDNA, ROOT, run, tool

SOURCE = ROOT / "tests" / "oracle" / "llvm_sets.cpp"


def _llvm_sets():
    """Built once for each build folder."""
    program = BUILD / "tests" / "llvm-sets"
    flags = run(tool("llvm-config-22"), "--cxxflags", "--ldflags", "--libs").stdout.split()
    with open(program.with_suffix(".lock"), "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not program.exists() or program.stat().st_mtime < SOURCE.stat().st_mtime:
            built = run(tool("g++"), SOURCE, *flags, "-o", program, check=False)
            if "No such file" in built.stderr:
                pytest.skip("llvm-22-dev is not installed")
            assert built.returncode == 0, built.stderr
    return program


def registers_in(operand):
    numbered = re.fullmatch(r"(v|s|ttmp)\[(\d+):(\d+)\]", operand)
    if numbered:
        return {f"{numbered[1]}{n}" for n in range(int(numbered[2]), int(numbered[3]) + 1)}
    if operand == "null":
        return set()
    return (
        {f"{operand}_lo", f"{operand}_hi"}
        if re.fullmatch("[a-z_]+", operand) and not re.search("_lo|_hi", operand)
        else {operand}
    )


def _expected(chip, text, reads, writes):
    """LLVM's sets, with its errors mended."""
    mnemonic = text.split()[0]
    # It has halves as registers, and one name for an aperture's two words.
    reads |= {name for name in writes if re.search(r"\.[lh]", name)}
    reads, writes = ({re.sub(r"\.[lh]", "", name) for name in each} for each in (reads, writes))
    is_wave32 = chip in RDNA
    # It has names of its own for the three status bits.
    for status, tested in [
        ("vccz", {"vcc_lo", "vcc_hi"}),
        ("execz", {"exec_lo", "exec_hi"}),
        ("scc", {"scc"}),
    ]:
        tested = {name for name in tested if not (is_wave32 and name.endswith("_hi"))}
        reads = reads - {f"src_{status}"} | tested if f"src_{status}" in reads else reads
    # It misses that an old destination may survive.
    is_kept = re.match(r"s_bitset|s_cmov|v_cvt_pkaccum|v_interp_p2_f32_e64", mnemonic) or re.search(
        r"dst_sel:[BW]\S+ \S+PRESERVE", text
    )
    if is_kept:
        reads = reads | {name for name in writes if not name.startswith("vcc") or mnemonic[0] == "s"}
    # It has the destination of these as a read.
    if re.match(r"._movrels?d", mnemonic):
        destination, *sources = re.findall(r" ([^ ,]+)", text)
        writes = registers_in(destination)
        reads = reads - writes | reads & (registers_in(sources[0]) | {"m0"})
        reads |= writes if "dpp" in mnemonic or re.search(r"dst_sel:[BW]\S+ \S+PRESERVE", text) else set()
    # It has an image atomic write even without glc.
    if mnemonic.startswith("image_atomic") and not re.search(" glc|RETURN", text):
        writes = set()
    # It misses MODE behind omod, the rest of M0, and that VSKIP is in MODE.
    if re.search("mul:|div:", text) or mnemonic == "s_set_gpr_idx_mode":
        reads = reads | {"m0" if mnemonic[0] == "s" else "mode"}
    # It misses that a float add in shared memory flushes as MODE says.
    if re.match(r"ds_add_\w*f32", mnemonic):
        reads = reads | {"mode"}
    if mnemonic == "s_setvskip":
        reads, writes = reads | {"mode"}, {"mode"}
    # It takes every hardware register for MODE.
    if re.match("s_[gs]etreg", mnemonic) and not re.search("HW_REG_(WAVE_)?MODE", text):
        reads, writes = reads - {"mode"}, writes - {"mode"}
    return (reads, writes) if chip in GENERATIONS else _mend_later_chips(chip, text, reads, writes)


def _mend_later_chips(chip, text, reads, writes):
    def names(pattern):
        return re.search(pattern, text)

    wave = {"exec_lo"} if chip in RDNA else {"exec_lo", "exec_hi"}
    vectors = {name for name in writes if re.fullmatch(r"[av]\d+", name)}
    # It misses the old destination of a result that leaves the other half alone, or that is also a source.
    keeps_half = (
        names(r"^v_(add|sub)_i16|^v_(div_fixup|fma|mad|mada?m?k|m..3|bitop3)_[biuf]16|^v_ashr_pk")
        if chip.startswith("gfx9")
        else chip.startswith("gfx10")
        and names(r"^v_(?!pk_|cvt_pk|pack|m?q?sad|sat_pk|cmp|cvt_f32|mad_.32|dot|interp)\w*_[biuf]16")
    )
    if (
        (keeps_half and "_sdwa" not in text)
        or names(r"^v_pk_fmac")
        or (names("^v_wmma_b?f16") and "gfx11" in chip)
    ):
        reads |= vectors
    # For such a load it knows that only in shared memory, and there even under SRAM ECC.
    if names(r"_(load|read)_(\w+_)?d16(?!_format|_x)"):
        reads |= set() if chip in CDNA else vectors
        reads -= vectors if chip in CDNA and names("^ds_") else set()
    # It has M0 for shared memory as on gfx8, and for interpolation as on gfx10, but not always for gds.
    if names(r"^ds_(?!append|consume|gws|ordered|\w+_addtid|param|direct)") and not names(r" gds|_gs_reg"):
        reads -= {"m0"}
    if names("^ds_(?!swizzle).* gds|^v_interp_p2_f16 "):
        reads |= {"m0"}
    if names("^v_interp") and chip.startswith(("gfx11", "gfx12")):
        reads -= {"m0"}
    # It misses MODE for these floats, has it for integer matrices, and does not know gfx12's name of it.
    if names(r"^[sv]_(pk_)?(min|max)imum|^v_s?wm\w+_b?f(16|32)_\d|^v_interp\w+rtz|^v_cvt_pk_b?f16_f32"):
        reads |= {"mode"}
    if names(r"^v_s?mfmac?_i32"):
        reads -= {"mode"}
    # It misses EXEC for these, FLAT_SCRATCH for a load into LDS, and what a subvector loop writes.
    if names("^v_movrelsd_2|^v_swaprel"):
        reads |= wave
    if names("^scratch.*lds"):
        reads |= {"flat_scratch_lo", "flat_scratch_hi"}
    if names("^s_subvector"):
        both = {"exec_lo", "exec_hi", *registers_in(text.split()[1].rstrip(","))}
        reads, writes = reads | both, writes | both
    # It has all of EXEC for the 32-bit forms, VCC for a class test with another mask, and a read of SCC.
    if names(r"^s_\w+exec_b32"):
        reads, writes = (each if "exec_hi" in text else each - {"exec_hi"} for each in (reads, writes))
    if names(r"^v_cmpx?_class\w+sdwa (?!vcc)"):
        writes -= {"vcc_lo", "vcc_hi"}
    if names("^s_barrier_signal_isfirst"):
        reads -= {"scc"}
    return reads, writes


def differences(chip, lines):
    """Each line is one that `regs` printed."""
    rows = [line.split("\t") for line in dict.fromkeys(lines)]
    output = run(
        _llvm_sets(), *cpu_and_features(chip), stdin="\n".join(text for text, _, _ in rows) + "\n"
    ).stdout
    found = []
    for (text, reads, writes), theirs in zip(rows, output.splitlines(), strict=True):
        expected = _expected(chip, text, *(set(names.split()) for names in theirs.split("\t")[1:]))
        ours = set(re.sub(r"(src_\w+)_(lo|hi)", r"\1", reads).split()), set(writes.split())
        if ours != expected:
            found.append(
                f"{text}: reads differ by {ours[0] ^ expected[0]}, writes by {ours[1] ^ expected[1]}"
            )
    return found
