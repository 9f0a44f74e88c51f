"""The manual's commands and code do what it says."""

import re
import sys
from pathlib import Path

import double
import pytest
from support import BUILD, ROOT, cuda_tool, gpusem, needs_reference, run, tool

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def pages_with(language):
    return [str(page.relative_to(ROOT)) for page in PAGES if blocks(page, language)]


def test_the_samples_are_found():
    assert len(pages_with("c")) >= 6
    assert len(pages_with("console")) >= 9


def test_each_kind_of_sample_has_a_test():
    """tests/python runs the Python, and compares the text. .ci/package builds as building.md says."""
    fences = {page: re.findall(r"^```(.*)\n(?:.*\n)*?```$", page.read_text(), re.M) for page in PAGES}
    assert {each for kinds in fences.values() for each in kinds} == {
        "",
        "c",
        "console",
        "python",
        "sh",
        "text",
    }
    assert {Path(page).stem for page in pages_with("sh")} == {"README", "building", "command", "hardware"}
    # The other two are a diagram, and excerpts of the tables.
    assert {page.stem for page in PAGES if "" in fences[page]} == {"vectors", "architecture", "tables"}


def check_commands(page):
    Path("build").symlink_to(BUILD)
    commands = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:[^$].*\n)*)", "".join(blocks(page, "console")), re.M)
    assert commands
    cuda = Path(cuda_tool("nvcc")).parent if any(each.startswith("nvcc") for each, _ in commands) else BUILD
    for command, shown in commands:
        assert run("bash", "-c", f"PATH=build:{cuda}:$PATH\n" + command.replace("\n> ", "\n")).stdout == shown


def check_program(page):
    Path("page.c").write_text("\n".join(blocks(page, "c")))
    libraries = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lgpusem"]
    if "gpusem/program.h" in Path("page.c").read_text():
        libraries += [f"-L{BUILD}/lib/program", f"-Wl,-rpath,{BUILD}/lib/program", "-lgpusem-program"]
    run(tool("cc"), "-std=c11", "-Wall", "-Werror", f"-I{ROOT}/include", "page.c", *libraries, "-o", "page")
    run("./page")


@pytest.mark.parametrize("page", sorted({*pages_with("console"), *pages_with("c")}))
def test_a_pages_commands_print_what_is_shown_and_its_code_is_a_program(page):
    if blocks(page, "console"):
        check_commands(page)  # first, since they may make the program's input
    if blocks(page, "c"):
        check_program(page)


def test_the_demo_runs():
    """On the present build, and with the comparison of the engines cut down to one mnemonic."""
    needs_reference()
    Path("build").symlink_to(BUILD)
    script = (ROOT / "scripts" / "demo").read_text().partition("scripts/build\n")[2].rstrip()
    output = run("sh", "-euc", script + " popc").stdout
    assert output.count("\n$ build/gpusem ") >= 5 and output.endswith("\n2 passed, 0 failed\n")


def test_the_lines_for_a_gpu_run_on_its_stand_in():
    """Each gets a second, and so stops with work left. test_hw_resume.py runs scripts/record-hardware."""
    lines = [line for line in blocks("docs/hardware.md", "sh") if line.startswith("gpusem hw")]
    assert len(lines) == 2
    Path("tables/recordings").mkdir(parents=True)
    for line in lines:
        script = f"PATH={BUILD}:$PATH\n{line.rstrip()} --max-time 1 --jobs 1"
        assert run("sh", "-c", script, check=False, env=double.environment()).returncode == 3
        assert "# Unfinished" in Path("differences.vec").read_text()


def test_the_lines_for_a_cluster_split_a_run():
    """Shell functions stand in for GNU parallel and Slurm, and a form of 16 bits for the long one."""
    needs_reference()
    stand_ins = r"""
        parallel() { for i in "${@:12}"; do words=("${@:1:10}"); "${words[@]//\{\}/$i}"; done; }
        sbatch() { for i in $(seq 64); do SLURM_ARRAY_TASK_ID=$i sh -c "$3"; done; }
    """
    (lines,) = blocks("docs/command.md", "sh")
    output = run(
        "bash", "-ec", f"PATH={BUILD}:$PATH" + stand_ins + lines.replace("sqrt.rn.f32", "neg.f16")
    ).stdout
    assert sum(map(int, re.findall(r"(\d+) cases", output))) == 2 * 65536


def test_the_vector_files_example_passes():
    assert gpusem("check", "-", stdin=blocks("docs/vectors.md", "")[0]).stdout == "2 passed, 0 failed\n"


def test_the_coverage_page_is_up_to_date():
    written = run(sys.executable, ROOT / "scripts" / "coverage.py", BUILD / "gpusem").stdout
    assert written == (ROOT / "docs" / "coverage.md").read_text()


def test_the_man_page_is_the_help():
    page = ROOT / "docs" / "gpusem.1"
    assert run(sys.executable, ROOT / "scripts" / "man_page.py", BUILD / "gpusem").stdout == page.read_text()
    # The generator loses nothing: as man shows it, the page has each help's characters in order.
    shown = "".join(run(tool("man"), "--nh", "-E", "ascii", "-l", page, env={"MANWIDTH": 200}).stdout.split())
    commands = re.findall(r"^  (\w+) +[A-Z]", gpusem("--help").stdout, re.M)
    assert len(commands) >= 10
    for words in [[], *([each] for each in commands)]:
        assert "".join(gpusem(*words, "--help").stdout.split()) in shown, words


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_links_lead_somewhere():
    links = [
        (page, page.parent / (path or page.name), anchor)
        for page in PAGES
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert [
        each for each in links if not each[1].exists() or (each[2] and each[2] not in anchors(each[1]))
    ] == []
    assert len(links) >= 150
    assert {to for page, to, _ in links if page == PAGES[0]} >= set(PAGES[1:])


def test_the_manual_names_only_what_the_headers_have():
    headers = "".join(path.read_text() for path in (ROOT / "include").rglob("*.h"))
    names = set(re.findall(r"`(gpusem_\w+)", "".join(page.read_text() for page in PAGES)))
    assert len(names) >= 60 and names - set(re.findall(r"\w+", headers)) == set()


def test_the_python_example():
    pytest.importorskip("numpy")
    env = {"GPUSEM_LIBRARY": BUILD / "lib" / "libgpusem.so.1"}
    assert (
        run(sys.executable, ROOT / "examples" / "arrays.py", env=env).stdout
        == "inexact: [False, False, True, False]\n"
    )
