import json

from tests.problems import random_table

GARDEN = "examples/garden.csv"


def test_every_option_reaches_the_result(run, tmp_path):
    (white := tmp_path / "white.csv").write_text("from,to\npost,weekend\n")
    (tetrad := tmp_path / "known.txt").write_text("/knowledge\nforbiddirect\nslugs mowed\n")
    _, out, _ = run(
        *("learn", GARDEN, "--require", "rain--slugs", "--forbid", "cloudy~>mowed", "--json"),
        *("--tier", "season,post", "--tier", "rain", "--roots", "season", "--leaves", "slugs"),
        *("--parent-limit", "wet_grass=1", "--whitelist", white, "--knowledge", tetrad),
    )
    assert json.loads(out)["settings"]["knowledge"] == {
        "require": [["rain", "--", "slugs"], ["post", "->", "weekend"]],
        "forbid": [["cloudy", "~>", "mowed"], ["slugs", "->", "mowed"]],
        "tiers": [["season", "post"], ["rain"]],
        "roots": ["season"],
        "leaves": ["slugs"],
        "max_parents": {"wet_grass": 1},
    }


def test_no_output_replaces_the_knowledge(run, tmp_path):
    (known := tmp_path / "black.csv").write_text("from,to\npost,weekend\n")
    for option in ("-o", "--certificate"):
        assert run("learn", GARDEN, "--blacklist", known, option, known)[0] == 2
    assert known.read_text() == "from,to\npost,weekend\n"


def test_a_proof_with_knowledge_verifies(run, tmp_path):
    options = "--require", "post--rain", "--certificate", tmp_path / "proof.json"
    assert run("learn", GARDEN, *options)[0] == 0
    assert run("verify", GARDEN, tmp_path / "proof.json")[0] == 0


def test_only_the_allowed_edges_appear_however_they_are_given(run, tmp_path):
    random_table(3, 4).to_csv(data := tmp_path / "data.csv", index=False)

    def edges(*options):
        code, printed, _ = run("learn", data, "--json", *options)
        assert code == 0
        parents = json.loads(printed)["parents"]
        return {tuple(sorted((tail, head))) for head in parents for tail in parents[head]}

    _, *allowed = sorted(edges())
    rows = [f"{head},{tail}" for tail, head in allowed]
    (pairs := tmp_path / "pairs.csv").write_text("\n".join(["from,to", *rows]))
    (typed := tmp_path / "typed.csv").write_text(
        "\n".join(["from,to,type", *(f"{row},allowed" for row in rows)])
    )
    found = edges(*(f"--allow={tail}--{head}" for tail, head in allowed))
    assert found and found <= set(allowed)
    assert edges("--superstructure", pairs) == edges("--knowledge", typed) == found
