"""`carveout run` leaves the watched program its signals, descriptors and files."""

import os
import signal
import subprocess
import time
from collections import Counter
from pathlib import Path

import pytest
from fake.host.harness import environment, program, read_table, run
from support import COMMAND


def start(source, *options, **popen):
    return subprocess.Popen(
        [COMMAND, "run", *options, *program(source)],
        env={**os.environ, **environment()},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        **popen,
    )


def test_input_output_and_status_are_the_programs():
    done = run("print(input().upper()); sys.exit(42)", stdin="word\n", status=42)
    assert done.stdout == "WORD\n"


@pytest.mark.parametrize(
    ("ending", "status"),
    [("os.abort()", -signal.SIGABRT), ("os.kill(os.getpid(), 9)", -9), ("os._exit(0)", 0)],
)
def test_a_sudden_end_keeps_every_launch(table, ending, status):
    source = f"k = Kernel('k'); k.launch(); synchronize(); k.launch(); k.launch(); {ending}"
    done = run(source, "-o", table, status=status)
    rows = read_table(table)
    assert len(rows) == 3
    assert rows[0]["observed_smem_config"] == "135168"
    assert "3 launches of 1 kernel" in done.stderr


WAITS = """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(7))
    Kernel("k").launch()
    print("ready")
    time.sleep(60)
"""


def test_a_signal_to_the_command_reaches_the_program(table):
    with start(WAITS, "-o", table) as command:
        command.stdout.readline()
        command.terminate()
        assert command.wait(30) == 7
    assert len(read_table(table)) == 1


COUNTS_SIGNALS = """
signal.pthread_sigmask(signal.SIG_BLOCK, [{0}])
print("ready")
print(signal.sigtimedwait([{0}], 10) is not None)
print(signal.sigtimedwait([{0}], 0.4) is not None)
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGUSR1", "SIGQUIT", "SIGRTMIN"])
def test_a_signal_to_the_whole_group_reaches_the_program_once(name):
    """As torchrun, mpirun and Jupyter send them. A second one would cut a checkpoint short."""
    number = signal.Signals[name]
    with start(COUNTS_SIGNALS.format(int(number)) * 2, start_new_session=True) as command:
        command.stdout.readline()
        command.send_signal(signal.SIGSTOP)  # so that two signals could not merge into one
        os.killpg(command.pid, number)
        assert command.stdout.readline() == "True\n"
        command.send_signal(signal.SIGCONT)
        assert command.stdout.readline() + command.stdout.readline() == "False\nready\n"
        command.send_signal(number)
        assert command.communicate(timeout=30)[0] == "True\nFalse\n"
    assert command.returncode == 0


def children_of(command):
    return list(
        map(int, Path(f"/proc/{command.pid}/task/{command.pid}/children").read_text().split())
    )


def by_command_line(command):
    found = [
        p
        for p in children_of(command)
        if b"sigtimedwait" in Path(f"/proc/{p}/cmdline").read_bytes()
    ]
    return [command.pid, *found]


@pytest.mark.parametrize(
    "targets",
    [
        pytest.param(lambda command: [command.pid, -command.pid], id="timeout"),
        pytest.param(lambda command: [command.pid, *children_of(command)], id="slurm"),
        pytest.param(by_command_line, id="pkill -f"),
    ],
)
def test_a_signal_to_one_process_after_another_reaches_the_program_once(targets):
    with start(COUNTS_SIGNALS.format(int(signal.SIGTERM)), start_new_session=True) as command:
        command.stdout.readline()
        for target in targets(command):
            os.kill(target, signal.SIGTERM)
            time.sleep(0.005)
        assert command.communicate(timeout=30)[0] == "True\nFalse\n"


def test_two_signals_to_the_group_at_once_each_arrive_once():
    source = """
        both = [signal.SIGTERM, signal.SIGHUP]
        signal.pthread_sigmask(signal.SIG_BLOCK, both)
        print("ready")
        print(sorted(signal.sigtimedwait(both, 10).si_signo for _ in both))
        print(signal.sigtimedwait(both, 0.5))
    """
    with start(source, start_new_session=True) as command:
        command.stdout.readline()
        command.send_signal(signal.SIGSTOP)
        os.killpg(command.pid, signal.SIGTERM)
        os.killpg(command.pid, signal.SIGHUP)
        assert command.stdout.readline() == "[1, 15]\n"
        command.send_signal(signal.SIGCONT)
        assert command.communicate(timeout=30)[0] == "None\n"


def test_a_signal_to_our_children_alone_does_not_hide_a_later_one():
    with start(COUNTS_SIGNALS.format(int(signal.SIGUSR1)) * 2) as command:
        command.stdout.readline()
        first = set(children_of(command))
        for child in first:
            os.kill(child, signal.SIGUSR1)
        assert [command.stdout.readline() for _ in range(3)] == ["True\n", "False\n", "ready\n"]
        while first <= set(children_of(command)):
            time.sleep(0.02)
        command.send_signal(signal.SIGUSR1)
        assert command.communicate(timeout=30)[0] == "True\nFalse\n"


@pytest.mark.parametrize("first", ["", "os.setpgid(0, 0)  # as timeout(1) does"])
def test_control_c_at_a_terminal_reaches_the_program_once(first):
    source = first + COUNTS_SIGNALS.format(int(signal.SIGINT))
    keyboard, terminal = os.openpty()

    def take_terminal():
        os.setsid()
        os.close(os.open(os.ttyname(terminal), os.O_RDWR))

    with start(source, preexec_fn=take_terminal) as command:
        command.stdout.readline()
        os.write(keyboard, b"\x03")
        assert command.communicate(timeout=30)[0] == "True\nFalse\n"
    os.close(keyboard)
    os.close(terminal)
    assert command.returncode == 0


def test_exit_from_a_signal_handler_in_mid_launch_does_not_hang():
    source = """
        libc = ctypes.CDLL(None)
        libc.signal(signal.SIGALRM, libc.exit)
        kernel = Kernel("k")
        kernel.launch()
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        for grid in range(3000, 10**9):
            kernel.launch(grid)
    """
    assert (
        "launches of 1 kernel"
        in run(source, "--record", "--set", "k=25", status=signal.SIGALRM, timeout=60).stderr
    )


def test_the_program_outlives_the_command():
    source = """
        kernel = Kernel("k")
        print("ready")
        input()
        print(sum(kernel.launch(grid) for grid in range(5000, 35000)), Kernel("late").launch())
    """
    with start(source, "--record", "--set", "*=25") as command:
        command.stdout.readline()
        command.kill()
        command.wait()
        assert command.communicate("go\n", timeout=60)[0] == "0 0\n"


def test_a_program_may_close_and_reuse_our_descriptor():
    done = run("""
        import socket
        os.closerange(3, 100)
        pairs = [socket.socketpair() for _ in range(8)]
        Kernel("k").launch()
        import select
        print(select.select([end for pair in pairs for end in pair], [], [], 0)[0])
    """)
    assert done.stdout == "[]\n"


def test_a_program_that_closes_its_descriptors_is_recorded_whole():
    source = """
        first = Kernel("first")
        for burst in range(3):
            os.closerange(3, 100)
            time.sleep(0.03)
            [first.launch() for _ in range(6000)]
        Kernel("late").launch()
        print(sizes[-1])
    """
    done = run(source, "--record", "--set", "late=25")
    assert "matches 18,001 of 18,001" in done.stderr
    assert done.stdout == "('late', 10000, 100)\n"


def test_ranks_threads_devices_and_forks_are_all_kept_apart(table):
    source = """
        import threading
        def work(kernel, device):
            cuda.fake_set_device(device)
            for _ in range(500):
                kernel.launch()
        for rank in range(3):
            if os.fork() == 0:
                os.environ["RANK"] = str(rank)
                start()
                kernel = Kernel("k")
                threads = [threading.Thread(target=work, args=(kernel, i % 2)) for i in range(4)]
                [thread.start() for thread in threads]
                [thread.join() for thread in threads]
                if os.fork():
                    os.wait()
                sys.exit()
        assert [os.wait()[1] for _ in range(3)] == [0, 0, 0]
    """
    done = run(source, "-o", table, starts_cuda=False)
    rows = read_table(table)
    assert Counter(row["scenario"].split(" ", 2)[2] for row in rows) == {
        f"rank {rank} device {device}": 1000 for rank in range(3) for device in range(2)
    }
    assert all(row["duration_us"] for row in rows)
    assert "6,000 launches of 1 kernel in 3 processes" in done.stderr


def test_more_launches_than_the_ring_holds_all_arrive():
    done = run("""
        kernel = Kernel("k")
        for _ in range(70000):
            kernel.launch()
    """)
    assert "matches 70,000 of 70,000" in done.stderr


def test_each_command_can_have_a_file_of_its_own(tmp_path):
    for _ in range(2):
        run("Kernel('k').launch()", "-o", tmp_path / "100%%-%p.csv")
    assert [len(read_table(path)) for path in tmp_path.glob("100%-*.csv")] == [1, 1]


def test_two_commands_never_write_one_file(table):
    """As with `mpirun carveout run -o launches.csv`."""
    with start("Kernel('k').launch(); print('ready'); input()", "-o", table) as first:
        first.stdout.readline()
        second = run("print('ran')", "-o", table, status=2)
        first.communicate("\n", timeout=30)
    assert (second.stdout, "%p" in second.stderr) == ("", True)
    assert len(read_table(table)) == 1


@pytest.mark.parametrize("other", ["--report", "--apply"])
def test_the_table_replaces_neither_the_report_nor_the_plan(table, other):
    table.write_text("# carveout plan 1\n")
    assert run("print(Kernel('k').launch())", "-o", table, other, table, status=2).stdout == ""
    assert table.read_text() == "# carveout plan 1\n"


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_report_to_the_programs_own_log_comes_after_its_output(tmp_path, stream):
    words = program(f"Kernel('k').launch(); print('its own', file=sys.{stream})")
    with (tmp_path / "log").open("w") as log:
        subprocess.check_call(
            [COMMAND, "run", "--report", f"/dev/{stream}", *words],
            env={**os.environ, **environment()},
            **{stream: log},
        )
    assert (tmp_path / "log").read_text().startswith("its own\ncarveout: 1 launch")


def test_a_program_that_fails_before_any_launch_leaves_the_last_recording(table):
    table.write_text("kept")
    assert "left as it was" in run("sys.exit(2)", "-o", table, status=2).stderr
    assert table.read_text() == "kept"
    run("pass", "-o", table)
    assert read_table(table) == []


def test_a_program_that_fails_after_a_launch_is_not_said_to_leave_the_last_recording(table):
    table.write_text("replaced")
    done = run("Kernel('k').launch(); sys.exit(2)", "-o", table, status=2)
    assert "left as it was" not in done.stderr
    assert [row["name"] for row in read_table(table)] == ["k"]


def test_the_table_is_current_when_the_command_is_killed(table):
    with start("Kernel('k').launch(); synchronize(); input()", "-o", table) as command:
        deadline = time.monotonic() + 10
        while time.monotonic() < deadline and not (table.exists() and table.stat().st_size):
            time.sleep(0.01)
        command.kill()
    assert len(read_table(table)) == 1


def test_a_program_without_cuda_is_said_to_be_so():
    assert "no process of the program started CUDA" in run("pass", starts_cuda=False).stderr
