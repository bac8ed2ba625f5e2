"""`carveout tune` over the fake driver, on programs whose kernels have planted times."""

import os
import re
import signal
import subprocess

import pytest
from fake.host.harness import environment, is_running, program
from support import COMMAND, carveout, parse_csv
from tune_support import Tuned, verdicts

# Untouched, these kernels get 132 KiB. This one wants L1, until it runs out of blocks.
HUNGRY = "lambda kib: {64: 60, 100: 80, 132: 100}.get(kib, 300)"
GAINS = f"""
hungry = Kernel("_Z6hungryPf", us={HUNGRY}, noise=0.02)
flat = Kernel("flat", us=50, noise=0.02)
for _ in range(300):
    hungry.launch()
    flat.launch()
"""


def test_a_gain_is_found_in_three_runs_and_its_plan_applies(tmp_path):
    tuned = Tuned(tmp_path, GAINS)
    assert tuned.runs == 3
    assert tuned.report.index("up to 20 times") < tuned.report.index("run 1")
    assert "1 kernel is faster" in tuned.report
    assert "132 -> 64 KiB 124 -> 192 KiB 16 -> 12 hungry" in tuned.report
    assert "cudaFuncSetAttribute(hungry, cudaFuncAttributePreferredShared" in tuned.report
    assert "cc: 9.0" in tuned.files["carveout.plan"]
    words = program(GAINS + "print(sorted(set(sizes)))")
    applied = carveout("run", "--apply", tmp_path / "carveout.plan", *words, env=environment())
    assert applied.stdout == "[('_Z6hungryPf', 10000, 64), ('flat', 10000, 132)]\n"


def test_the_records_give_the_planted_times(tmp_path):
    rows, tuned = verdicts(tmp_path, GAINS)
    hungry = rows["hungry(float*)"]
    assert (hungry["verdict"], hungry["smem_config"]) == ("gain", "65536")
    assert float(hungry["low_us"]) < float(hungry["duration_us"]) < float(hungry["high_us"])
    assert float(hungry["duration_us"]) == pytest.approx(60, rel=0.03)
    assert float(hungry["program_ratio"]) == pytest.approx(110 / 150, rel=0.03)
    assert rows["flat"]["verdict"] in ("no_gain", "unconfirmed")
    tried = [row for row in parse_csv(tuned.files["report.csv"]) if row["name"] == "flat"]
    assert [int(row["smem_config"]) >> 10 for row in tried[:6]] == [132, 100, 64, 32, 16, 8]
    # The carveouts give 12, 6, 3 and 1 blocks already.
    assert [row["cap"] for row in tried] == [""] * 6 + ["10", "8", "5", "4", "2"]


def test_nothing_to_gain_is_a_result_and_writes_no_plan_unasked(tmp_path):
    source = "k = Kernel('k', noise=0.02); [k.launch() for _ in range(500)]"
    tuned = Tuned(tmp_path, source)
    assert "Nothing to gain" in tuned.report
    assert (tuned.runs, tuned.files) == (2, {})
    assert "kernel:" not in Tuned(tmp_path, source, "-o", "k.plan").files["k.plan"]


def test_nothing_to_gain_keeps_a_good_plan_and_says_so(tmp_path):
    (tmp_path / "good.plan").write_text("good")
    tuned = Tuned(tmp_path, "k = Kernel('k'); [k.launch() for _ in range(200)]", "-o", "good.plan")
    assert tuned.files == {"good.plan": "good"}
    assert "no gain, so good.plan is left as it was" in tuned.report


@pytest.mark.parametrize("name", ["my plan;x", "it's $HOME *", "~", "a\tb'\\n", "a-b.plan"])
def test_the_printed_command_works_when_pasted(tmp_path, name):
    done = carveout("tune", "-o", name, *program(GAINS), env=environment(), cwd=tmp_path)
    (command,) = re.findall("To use it: (.*)", done.stderr)
    script = f"carveout() {{ printf '%s|' \"$@\"; }}; {command}"
    assert subprocess.check_output(["bash", "-c", script], text=True, cwd=tmp_path) == (
        f"run|--apply|{name}|--|PROGRAM|"
    )


def test_drift_is_no_gain(tmp_path):
    source = """
k = Kernel("k", us=lambda kib: 200 - len(sizes) / 10, noise=0.01)
[k.launch() for _ in range(1000)]
"""
    assert "Nothing to gain" in Tuned(tmp_path, source).report


@pytest.mark.parametrize("first_grid", ["9000", "9000 + 1000 * (os.getpid() % 1000)"])
def test_a_shrinking_grid_is_no_gain(tmp_path, first_grid):
    """As in a factorization: each launch has a grid of its own, and less work than the last."""
    source = f"""
for name in "abcdefgh":
    k = Kernel(name, us=lambda kib: 1000 * 0.98**step, noise=0.002)
    for step in range(300):
        k.launch({first_grid} - step)
"""
    tuned = Tuned(tmp_path, source, "--format", "csv", "--report", "report.csv", status=None)
    found = {row["verdict"] for row in parse_csv(tuned.files["report.csv"])}
    assert found
    assert not found & {"gain", "no_program_gain"}


def test_steep_drift_is_no_gain_when_arms_are_dropped_in_mid_round(tmp_path):
    source = """
slow = {132: 1, 100: 0.98, 64: 1.3, 32: 1.6, 16: 2.5, 8: 5}
us = lambda kib: 1000 * 0.99**step * (slow[kib] if step < 90 else 1)
many = [Kernel(f"k{i}", us=us) for i in range(16)]
for step in range(400):
    for k in many:
        k.launch()
    time.sleep(0.001)
"""
    tuned = Tuned(tmp_path, source, "--format", "csv", "--report", "report.csv")
    found = {row["verdict"] for row in parse_csv(tuned.files["report.csv"])}
    assert found <= {"no_gain", "unconfirmed"}


def test_grids_that_differ_between_runs_give_the_planted_gain(tmp_path):
    source = f"""
k = Kernel("k", us=lambda kib: ({HUNGRY})(kib) * grid / 10000, noise=0.01)
for grid in random.sample(range(9000, 12000), 600):
    k.launch(grid)
"""
    row = verdicts(tmp_path, source)[0]["k"]
    assert float(row["program_ratio"]) == pytest.approx(0.6, rel=0.03)


@pytest.mark.parametrize("launches", [1, 300])
def test_a_program_that_does_not_repeat_its_work_keeps_the_good_plan(tmp_path, launches):
    (tmp_path / "k.plan").write_text("good")
    source = f"""
Kernel("setup", static=0, us=1).launch()
if not os.path.exists("result"):
    open("result", "w").close()
    k = Kernel("k", us={HUNGRY})
    [k.launch() for _ in range({launches})]
"""
    tuned = Tuned(tmp_path, source, "-o", "k.plan", status=1)
    assert "were not launched again" in tuned.report
    assert "Nothing to gain" not in tuned.report
    assert (tuned.runs, tuned.files["k.plan"]) == (2, "good")


def test_a_plan_to_standard_output_keeps_the_programs_output(tmp_path):
    words = [COMMAND, "tune", "-o", "-", *program("print('ran')" + GAINS)]
    with (tmp_path / "log").open("w") as log:
        subprocess.check_call(words, stdout=log, env={**os.environ, **environment()})
    assert (tmp_path / "log").read_text().startswith("ran\n" * 3 + "# carveout plan 2\n")


def test_the_report_never_replaces_the_plan(tmp_path):
    (tmp_path / "k.plan").write_text("good")
    tuned = Tuned(tmp_path, GAINS, "-o", "k.plan", "--report", "k.plan", status=2)
    assert (tuned.runs, tuned.files) == (0, {"k.plan": "good"})


def test_what_cannot_change_takes_one_run_and_is_explained(tmp_path):
    """The first kernel is celeritas 1008: no shared memory, so carveout 0 has no effect."""
    source = """
bare, small, own, joint = Kernel("bare", static=0), *(Kernel(name, static=8192) for name in "soj")
for _ in range(50):
    bare.launch(grid=1000)
    small.launch(grid=132)
    own.launch(attributes={LAUNCH_CARVEOUT: 50})
    joint.launch(grid=132, attributes={COOPERATIVE: 1})
"""
    rows, tuned = verdicts(tmp_path, source)
    assert {name: row["verdict"] for name, row in rows.items()} == {
        "bare": "no_shared_memory",
        "s": "resident",
        "o": "launch_attribute",
        "j": "cooperative",
    }
    assert tuned.runs == 1
    assert "no shared memory, so no effect" in Tuned(tmp_path, source).report


def test_the_shapes_of_one_kernel_are_told_apart_by_what_differs(tmp_path):
    source = """
k, other = Kernel("k", static=0), Kernel("other", static=0)
for _ in range(50):
    k.launch(grid=100), k.launch(grid=120), other.launch(grid=110, threads=64)
"""
    report = Tuned(tmp_path, source).report
    assert "share count grid time" in report
    assert all(f"% 50 {grid} " in report for grid in (100, 110, 120))
    assert "share count time" in Tuned(tmp_path, source.replace("120", "100")).report


def test_a_programs_own_bad_carveout_is_raised(tmp_path):
    source = """
k = Kernel("k", us=lambda kib: 50 if kib == 100 else 100)
k.set(CARVEOUT, 0)
[k.launch() for _ in range(300)]
"""
    assert verdicts(tmp_path, source)[0]["k"]["smem_config"] == "102400"


def test_changing_grids_share_one_setting_and_resident_ones_are_spared(tmp_path):
    source = f"""
k = Kernel("k", us={HUNGRY})
[k.launch(grid) for grid in range(1000, 20000, 50)]
assert all(kib >= 100 for _, grid, kib in sizes if grid <= 16 * 132)
"""
    plan = Tuned(tmp_path, source).files["carveout.plan"]
    assert "kernel: k\nthreads: 128\ndynamic_smem: 0\n" in plan


@pytest.mark.parametrize(
    "launches",
    [
        "k.launch()",
        "cuda.fake_capture(1); k.launch(); cuda.fake_capture(0)\n"
        "[cuda.cuGraphLaunch(None, None) for _ in range(100)]",
    ],
)
def test_rare_kernels_and_graphs_are_tuned_between_runs(tmp_path, launches):
    rows, tuned = verdicts(
        tmp_path, f"dice.seed(); k = Kernel('k', us={HUNGRY}, noise=0.002)\n{launches}"
    )
    assert (rows["k"]["verdict"], rows["k"]["smem_config"]) == ("gain", "65536")
    # Untouched, three sizes until one clearly loses, and three pairs.
    assert tuned.runs == 10


def test_a_kernel_that_wins_alone_and_breaks_an_overlap_is_left(tmp_path):
    source = f"""
selfish = Kernel("selfish", us={HUNGRY}, waits_at=lambda kib: kib != 132)
other = Kernel("other", static=0)
other.us = 100
alone = Kernel("alone", us={HUNGRY})
for _ in range(200):
    other.launch(stream=1)
    selfish.launch(stream=2)
    synchronize()
    alone.launch()
    synchronize()
"""
    rows, tuned = verdicts(tmp_path, source)
    assert (rows["selfish"]["verdict"], rows["alone"]["verdict"]) == ("no_program_gain", "gain")
    assert "selfish" not in tuned.files["carveout.plan"]


def test_too_few_runs_keep_the_good_plan(tmp_path):
    (tmp_path / "carveout.plan").write_text("good")
    tuned = Tuned(tmp_path, f"Kernel('k', us={HUNGRY}).launch()", "--runs", 4, status=1)
    assert tuned.runs == 4
    assert "needs more runs" in tuned.report
    assert tuned.files == {"carveout.plan": "good"}


def test_a_checked_plan_that_ran_out_of_runs_is_written_but_replaces_none(tmp_path):
    source = GAINS + "Kernel('rare', us=9000).launch()"
    first = Tuned(tmp_path, source, "--runs", 3, status=1)
    assert (first.runs, list(first.files)) == (3, ["carveout.plan"])
    second = Tuned(tmp_path, source, "--runs", 3, status=1)
    assert second.files["carveout.plan"] == first.files["carveout.plan"]
    assert "kernel: _Z6hungryPf" in second.files["carveout.plan.partial"]


def test_a_failure_names_the_setting_and_keeps_the_results_so_far(tmp_path):
    (tmp_path / "k.plan").write_text("good")
    source = GAINS + "Kernel('frail', us=lambda kib: 9000 if kib > 64 else os._exit(5)).launch()"
    tuned = Tuned(tmp_path, source, "-o", "k.plan", status=1)
    assert "run 3 exited with status 5" in tuned.report
    assert "on trial in that run: 22% for frail" in tuned.report
    assert "not checked against the whole program" in tuned.report
    assert tuned.files["k.plan"] == "good"
    assert "kernel: _Z6hungryPf" in tuned.files["k.plan.partial"]


HANGS = """
k = Kernel("k", us=lambda kib: None if kib == 32 else 100)
for _ in range(100):
    k.launch()
    if sizes[-1][2] == 32:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if os.fork() == 0:
            os.setsid()
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            print("stray", os.getpid())
        time.sleep(100)
"""


def test_a_hang_names_its_setting_and_ends_only_our_processes(tmp_path):
    with subprocess.Popen(["sleep", "100"]) as bystander:
        tuned = Tuned(tmp_path, HANGS, "--timeout", "2", status=1)
        assert bystander.poll() is None
        bystander.kill()
    assert "run 2 did not end within 2.00 s" in tuned.report
    assert "not seen to end was k, with carveout 12%" in tuned.report
    assert not is_running(tuned.stdout.split()[-1])


def test_an_interruption_reports_and_ends_by_the_signal(tmp_path):
    words = [COMMAND, "tune", *program(HANGS)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "cwd": tmp_path}
    with subprocess.Popen(words, env={**os.environ, **environment()}, **options) as command:
        stray = command.stdout.readline().split()[-1]
        command.terminate()
        report = command.communicate(timeout=60)[1]
    assert command.returncode == -signal.SIGTERM
    assert "interrupted in run 2" in report
    assert "Tuning did not finish" in report
    assert not is_running(stray)


def test_every_run_reads_a_file_on_standard_input_afresh(tmp_path):
    (tmp_path / "input").write_text("word\n")
    with (tmp_path / "input").open() as stream:
        words = [COMMAND, "tune", *program("print(input())" + GAINS)]
        env = {**os.environ, **environment()}
        assert subprocess.check_output(words, stdin=stream, env=env, cwd=tmp_path) == b"word\n" * 3


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("sys.exit(3)", [], "run 1 exited with status 3"),
        ("", [], "nothing to tune"),
        ("", ["--runs", "2"], "--runs"),
        ("", ["--timeout", "0"], "--timeout, in seconds"),
        ("", ["-o", "/no/k.plan"], "cannot write /no/k.plan"),
    ],
)
def test_what_cannot_be_tuned_exits_2(tmp_path, source, options, message):
    tuned = Tuned(tmp_path, source, *options, status=2)
    assert message in tuned.report
    assert tuned.files == {}


def test_a_gpu_without_carveouts_is_not_called_well_tuned(tmp_path):
    done = carveout("tune", *program(GAINS), env=environment(FAKE_GPU="p100"), cwd=tmp_path)
    assert "Nothing could be tried" in done.stderr
