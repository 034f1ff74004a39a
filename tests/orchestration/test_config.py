import sys
from textwrap import dedent

import pytest
from runs import PROBLEM, RIGHT

from thinkpause import InputError, build_team, load_config


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))

    def load(text, encoding="utf-8"):
        (tmp_path / "team.toml").write_text(dedent(text), encoding=encoding, newline="\r\n")
        return load_config(tmp_path / "team.toml")

    return load


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
async def test_each_role_has_its_own_model(config, endpoint, tmp_path, encoding):
    solver, judge = endpoint(["Count.", RIGHT]), endpoint(["APPROVE"])
    (tmp_path / "prompt.txt").write_text("请一步一步地解答这道题。", encoding=encoding)
    text = f"""
        # 两个模型，各有各的设置
        model = {{ model = "big", base_url = "{solver.url}", temperature = 0.7 }}
        solver.prompt_file = "prompt.txt"
        roles = [{{ agent = "planner" }}]

        [[verifiers]]
        model = {{ model = "small", base_url = "{judge.url}", seed = 3 }}
        """
    result = await build_team(config(text, encoding)).run(task=PROBLEM)
    assert (result.verdict, set(result.usage)) == ("pass", {"planner", "solver", "verifier"})
    assert solver.requests[1]["messages"][0]["content"] == "请一步一步地解答这道题。"
    sent = judge.requests[0]
    assert (sent["model"], sent["seed"], sent["temperature"]) == ("small", 3, 0.7)


async def test_plug_ins_by_entry_point(config, tmp_path):
    (tmp_path / "acme_roles.py").write_text(
        "async def solver(case):\n"
        "    return 'Final Answer: 8' if case.steps else 'Action: double[4]'\n"
        "def double(n: int) -> int:\n"
        "    return 2 * n\n"
    )
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[thinkpause.agents]\nacme = acme_roles:solver\n"
        "[thinkpause.tools]\ndouble = acme_roles:double\n"
    )
    team = build_team(config('solver = { agent = "acme", tools = ["double"] }'))
    assert (await team.run(task="Double 4.")).steps[0].observation == "8"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("run.max_step = 3", "run: unknown key 'max_step'; did you mean 'max_steps'"),
        ("[[verifer]]", "did you mean 'verifiers'"),
        ("[[verifiers]]\nveiw = 'all'", "verifiers.0: unknown key 'veiw'; did you mean 'view'"),
        ("model.api_key = 'sk-secret'", "did you mean 'api_key_env'"),
        ("run.max_steps = -1", "greater than 0"),
        ("run = [", "not valid TOML"),
        ("solver.tools = ['calculat']", "did you mean 'calculate'"),
        ("solver.tools = ['documents']", "needs a folder"),
        ("solver.tools = ['wolfram']", "WOLFRAM_ALPHA_APPID"),
        ("solver.agent = 'absent.module'", "can't load 'absent.module'"),
        ("solver.prompt_file = 'absent.txt'", "absent.txt"),
    ],
)
def test_mistakes_are_named(config, text, words):
    with pytest.raises(InputError, match=words) as caught:
        build_team(config(text))
    assert "sk-secret" not in str(caught.value)
