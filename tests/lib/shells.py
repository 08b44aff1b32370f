"""Presses Tab in a real, interactive shell."""

import os
import pty
import re

SET_UP = {
    "bash": 'for file in "$SHARE"/bash-completion/completions/*; do . "$file"; done; '
            "bind 'set show-all-if-ambiguous on'",
    "zsh": "fpath=($SHARE/zsh/site-functions $fpath); autoload compinit; compinit -Du; "
           "unsetopt list_ambiguous; LISTMAX=999",
}


class Shell:
    """`share` is the folder under which completions are installed."""

    def __init__(self, name: str, share: str) -> None:
        self.pid, self.terminal = pty.fork()
        if self.pid == 0:
            os.execvpe(name, [name, "--norc" if name == "bash" else "--no-rcs", "-i"],
                       {**os.environ, "SHARE": share, "TERM": "vt100", "HISTFILE": os.devnull})
        self.type(f"PS1='rea''dy> '; {SET_UP[name]}\n", until="ready> ")

    def type(self, keys: str, until: str) -> str:
        os.write(self.terminal, keys.encode())
        shown = ""
        while not re.search(until, shown, re.DOTALL):
            shown += os.read(self.terminal, 4096).decode()
        return re.sub(r"\x1b\[[\d;?]*[A-Za-z]|\a|\0", "", shown)

    def offers(self, line: str) -> set[str]:
        """The words on the screen after Tab. Control-U then discards the line."""
        shown = self.type(f"{line}\t\x15echo do''ne\n", until="done.*ready> ")
        return set(re.findall(r"[\w./-]+", shown))

    def completes(self, line: str) -> str:
        """The line after Tab. Control-A then goes to its start, to have it printed."""
        shown = self.type(f"{line}\t\x01echo 'li'ne: \n", until="line: .*ready> ")
        return shown.split("line: ")[1].splitlines()[0].strip()

    def close(self) -> None:
        os.close(self.terminal)
        os.waitpid(self.pid, 0)
