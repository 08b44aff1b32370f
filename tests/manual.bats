#!/usr/bin/env bats
# The manual, the README and --help say what the tools do, and lib/README.md what the code is.

load lib/common
load lib/gpu
load lib/cuda

setup_file() {
    mkdir "$BATS_FILE_TMPDIR/files"
    (cd "$BATS_FILE_TMPDIR/files" && py <<<'import examples; examples.write_files()')
}

@test "every option is in its page, and a page lists no option that its tool lacks" {
    py <<'END'
import re, manual
shared = set(re.findall(r'^    \{"([\w-]+)",', (manual.ROOT / "lib/cli/common.c").read_text(), re.M))
shared = {"--" + name for name in shared} | {"-o", "-j", "-h", "-r", "-0"}
in_overview = manual.options_in_page("tensorutils.7")
in_overview |= {option for page in manual.PAGES if page.name == "tensorutils-backends.7"
                for option in manual.options_in_page(page.name, "It")}
assert len(shared) > 20 and not shared - in_overview, shared - in_overview

taken = {tool: manual.options_accepted(tool) for tool in manual.TOOLS}
for form, text in manual.helps().items():
    taken[form.split()[0]] |= manual.options_in_help(text)
for tool, options in taken.items():
    missing = options - shared - manual.options_in_page(f"{tool}.1")
    invented = manual.options_in_page(f"{tool}.1", "It") - options
    assert "--help" in options and not missing and not invented, (tool, missing, invented)
END
}

@test "--help lists a tool's own options, and only the common ones that matter to it" {
    py <<'END'
import re, manual
common = (manual.ROOT / "lib/cli/common.c").read_text()
common = {"--" + name for name in re.findall(r'^    \{"([\w-]+)",', common, re.M)}
listed = {tool: set() for tool in manual.TOOLS}
for form, text in manual.helps().items():
    listed[form.split()[0]] |= manual.options_in_help(text)
    assert "are in tensorutils(7)" in text, form
for tool, options in listed.items():
    assert not manual.options_accepted(tool) - common - options, tool
assert {"--tf32", "--output", "--backend", "--threads"} <= listed["tmatmul"]
assert not {"--crf", "--quality", "--gpu-overhead", "--decimal"} & listed["tmatmul"]
assert manual.options_accepted("tmatmul") >= common
for tool in "iscale", "icolor", "tcat":
    assert {"--recursive", "--files-from", "--update", "--manifest"} <= listed[tool], tool
assert {"--crf", "--quality"} <= listed["iscale"] and "--columns" not in listed["iscale"]
run("tmap abs --skip-bad --gpu-overhead 5", run("tgen eye 2"))
END
}

@test "every variable that the tools read is in the manual, and tensorutils(7) leads to every page" {
    grep -rhoE '"(TENSORUTILS|TRUN)_[A-Z0-9_]+' "$ROOT"/{cmd,lib} | tr -d '"' | sort -u >variables
    grep -q TENSORUTILS_ISA variables
    while read -r name; do
        grep -qE "Ev (\w+ , )*$name( |$)" "$ROOT"/man/*.[1-9] || equal "no page for $name" ''
    done <variables
    for page in "$ROOT"/man/*.[1-9]; do
        name=${page##*/}
        [[ $name == tensorutils.7 ]] || grep -qF "Xr ${name/./ }" "$ROOT/man/tensorutils.7" ||
            equal "nothing leads to $name" ''
    done
}

@test "every example that needs no GPU runs" {
    py "$BATS_FILE_TMPDIR/files" <<'END'
import examples
assert examples.check_all(sys.argv[1], on_gpu=False) > 60
END
}

@test "every example for GPUs runs, on two cards of each kind" {
    use_fake_cards dd
    use_cuda_stand_in 9.0 9.0
    py "$BATS_FILE_TMPDIR/files" <<'END'
import examples
assert examples.check_all(sys.argv[1], on_gpu=True) > 2
END
}

@test "includes point the way that lib/README.md says" {
    py <<'END'
import graphlib, re
from manual import ROOT
order = re.search(r"Includes point one way: `(.*)`", (ROOT / "lib/README.md").read_text())[1]
depth = {name: i for i, layer in enumerate(order.split(" > ")) for name in layer.split(", ")}
folders = [ROOT / "cmd", ROOT / "kernels", *(path for path in (ROOT / "lib").iterdir() if path.is_dir())]
assert {folder.name for folder in folders} == set(depth)

uses = {name: set() for name in depth}
for folder in folders:
    for path in (path for path in folder.rglob("*") if path.is_file()):
        for header in re.findall(r'^\s*#\s*include "([^"%]*)"', path.read_text(), re.M):
            layer = header.split("/")[0]
            assert ".." not in header and depth.get(layer, -1) >= depth[folder.name], (path, header)
            assert layer != "remote" or folder.name == "remote" or path.parent.name == "trun", path
            uses[folder.name] |= {layer} - {folder.name}
assert "base" in uses["kernels"] and "op" in uses["cmd"]
graphlib.TopologicalSorter(uses).prepare()  # Folders of one layer may not use each other both ways.
END
}
