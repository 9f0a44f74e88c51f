"""The manual's commands and code do what it says."""

import re
from pathlib import Path

import pytest
from support import BUILD, ROOT, run, tool


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


@pytest.mark.parametrize("page", ["docs/embedding.md"])
def test_the_code_of_a_page_is_a_program(page):
    Path("page.c").write_text("\n".join(blocks(page, "c")))
    libraries = [f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lgpusem"]
    run(tool("cc"), "-std=c11", "-Wall", "-Werror", f"-I{ROOT}/include", "page.c", *libraries, "-o", "page")
    run("./page")


@pytest.mark.parametrize("page", ["README.md", "docs/minisim.md", "docs/gcn.md"])
def test_commands_print_what_is_shown(page):
    Path("build").symlink_to(BUILD)
    commands = re.findall(r"^\$ (.*\n(?:> .*\n)*)((?:[^$].*\n)*)", "".join(blocks(page, "console")), re.M)
    assert commands
    for command, shown in commands:
        assert run("bash", "-c", "PATH=build:$PATH\n" + command.replace("\n> ", "\n")).stdout == shown
