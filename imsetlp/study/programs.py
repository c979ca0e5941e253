"""Outside programs as methods: each gets an instance as a file, and its answer is read back."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from imsetlp.errors import InputError, located
from imsetlp.graphs import DAG
from imsetlp.mip.export import export, read_solution
from imsetlp.study.instance import Instance

_ANSWER_FILE = "answer.sol"


@dataclass(frozen=True)
class Program:
    """A command line, and how to read what it prints and writes.

    `family` is a regular expression for one variable's `child` and `parents`, which are numbers.
    With none, the answer is a solver's solution file. `optimal` is one for the claim of a proof.
    `folder` is the study's, as text, since a Path would be packed up like a file.
    """

    command: tuple[str, ...]
    input: str
    family: str | None
    optimal: str | None
    folder: str

    def __post_init__(self) -> None:
        if self.family is None and not (self.input != "jkl" and self.takes("output")):
            raise InputError(
                "say how to read its answer: give family, or have it write the solution of an "
                "mps or lp input to {output}"
            )
        if not self.takes("input"):
            raise InputError("its command needs {input}, which stands for the instance's file")
        _compiled("optimal", self.optimal or "")
        groups = _compiled("family", self.family or "").groupindex.keys()
        if self.family and not groups >= {"child", "parents"}:
            raise InputError("family needs the groups (?P<child>…) and (?P<parents>…)")

    def takes(self, placeholder: str) -> bool:
        return any(f"{{{placeholder}}}" in word for word in self.command)

    def write_input(self, instance: Instance, folder: Path) -> None:
        options = {"score": instance.score, "max_parents": instance.max_parents, "threads": 1}
        export(instance.data, self._input_in(folder), numbered=self.input == "jkl", **options)  # type: ignore[arg-type]

    def run(self, folder: Path, **settings: object) -> "subprocess.CompletedProcess[str]":
        """Run it in the folder of its input, with no shell. The settings fill placeholders."""
        files = {"input": self._input_in(folder), "output": folder / _ANSWER_FILE}
        values = {**settings, **files, "folder": self.folder}
        words = [
            re.sub(r"\{(\w+)\}", lambda found: str(values.get(found[1], found[0])), word)
            for word in self.command
        ]
        return subprocess.run(
            words,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,  # In one pipe, a warning could land in the middle of a family.
            errors="replace",
            check=False,
        )

    def read_answer(
        self, done: "subprocess.CompletedProcess[str]", folder: Path, names: tuple[str, ...]
    ) -> tuple[DAG, bool]:
        """The network, and whether the program claims that it is optimal."""
        file = folder / _ANSWER_FILE
        written = file.read_text(errors="replace") if file.exists() else ""
        text = f"{done.stderr}\n{done.stdout}\n{written}"
        last_words = "".join((done.stderr.strip() or done.stdout.strip()).splitlines()[-1:])
        with located(f"it ended with exit code {done.returncode}, saying {last_words:.200}"):
            if self.family:
                dag = _families_in(text, self.family, names)
            else:
                dag = read_solution(self._input_in(folder), file).dag
        return dag, bool(self.optimal and re.search(self.optimal, text, re.MULTILINE))

    def _input_in(self, folder: Path) -> Path:
        return folder / f"instance.{self.input}"


def _compiled(key: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InputError(f"{key} is not a regular expression: {error}") from None


def _families_in(text: str, pattern: str, names: tuple[str, ...]) -> DAG:
    """A variable's last match counts, so that a program may print each improvement."""
    name_of = {str(number): name for number, name in enumerate(names)}
    families = {
        found["child"]: re.findall(r"\d+", found["parents"] or "")
        for found in re.finditer(pattern, text, re.MULTILINE)
    }
    if strays := {*families, *(p for own in families.values() for p in own)} ^ name_of.keys():
        raise InputError(f"its answer does not fit the instance at variable {min(strays)}")
    if lacking := name_of.keys() - families.keys():
        raise InputError(f"its answer has no family for variable {min(lacking)}")
    return DAG({name_of[child]: [name_of[p] for p in own] for child, own in families.items()})
