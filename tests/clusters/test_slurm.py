"""Submissions to the real Slurm that .ci/with-slurm starts."""

import os
import re
import subprocess

import pytest
from projects import GENERATE, MEDIAN, SLOW_MEAN, assert_same, wait_until

import mcstudy as mc

# Finding sbatch is not enough: it could be that of a cluster which charges for its time.
real = pytest.mark.skipif("MCSTUDY_TEST_SLURM" not in os.environ, reason="needs .ci/with-slurm")
SUBMIT = ("slurm", "config.yaml", "--tasks", 3)


def submit(project, **options):
    return re.findall(r"Submitted .*: (\d+)", project.command(*SUBMIT, **options))


def wait_for(jobs):
    def queue():
        return subprocess.check_output(["squeue", "-h", "-o", "%F"], text=True).split()

    wait_until(lambda: set(jobs).isdisjoint(queue()), 200)


def logs(project):
    return "\n".join(path.read_text() for path in sorted(project.out.glob("slurm/*/*.log")))


@real
def test_queued_tasks_run_what_was_submitted_on_the_cores_given(project):
    project.write("helper.py", "SCALE = 2").write("shift.txt", "5")
    project.study(
        """
        import helper
        from pathlib import Path
        SHIFT = float((Path(__file__).parent / "shift.txt").read_text())
        """,
        GENERATE,
        """
        @mc.method
        def m(x):
            if "WORKERS" in os.environ:
                Path(os.environ["WORKERS"], f"{os.getppid()} {os.getpid()}").touch()
                time.sleep(0.005)
            return x[0] * helper.SCALE + SHIFT
        """,
    )
    (project.folder / "workers").mkdir()
    setup = ["until [ -e go ]; do sleep 0.1; done", "export WORKERS=$PWD/workers"]
    project.config(replications=300, data={"n": [3, 4]}, depends_on=["shift.txt"])
    project.config(slurm={"time": "00:10:00", "setup": setup, "options": {"comment": 'a "b" $c'}})
    expected, jobs = project.fresh(), submit(project)
    assert "still queued" in project.command(*SUBMIT)
    assert "already queued as 3" in project.command(*SUBMIT[:-1], 4, status=2)
    shown = subprocess.check_output(["scontrol", "show", "job", jobs[0]], text=True)
    assert "TimeLimit=00:10:00" in shown and 'Comment=a "b" $c' in shown

    project.write("helper.py", "SCALE = 3").write("shift.txt", "6").edit("x[0]", "x[1]")
    project.config(seed=2).write("go", "")
    wait_for(jobs)
    assert (project.out / "report.html").exists(), logs(project)
    assert_same(project.table(), expected)
    assert len(list((project.folder / "workers").iterdir())) == 3  # one core each, of several


@real
def test_a_cancelled_array_keeps_its_work_and_is_resubmitted(project):
    project.study(GENERATE, SLOW_MEAN, MEDIAN).config(replications=30_000)
    project.experiment().run_shard("2/3")
    jobs = submit(project, env={"PAUSE": "0.02"})
    wait_until(lambda: {path.name.split(".")[3][0] for path in project.parts()} == {*"123"})
    assert "2 running" in project.command("status", "config.yaml")
    subprocess.check_call(["scancel", jobs[0]])
    wait_for(jobs)
    assert "Interrupted" in logs(project) and "results are missing" in logs(project)
    status = project.experiment().status()
    assert 20_000 < status.done < 60_000
    assert re.findall(r"task (\d): .*task-\1\.log", repr(status)) == ["1", "3"]

    assert "--array=1,3\n" in project.command(*SUBMIT, "--dry-run")
    wait_for(submit(project))
    assert_same(project.table(), project.fresh())
    assert "all is stored" in project.command(*SUBMIT)


@real
def test_a_pilot_job_fixes_the_counts_before_the_array(project):
    project.config(replications={"mcse": {"bias": 0.02}, "max": 9000})
    jobs = project.experiment().slurm(2)
    assert len(jobs) == 3
    wait_for(jobs)
    assert (project.out / "report.html").exists(), logs(project)
    assert_same(project.table(), project.fresh())


@real
def test_a_rejection_is_passed_on(project):
    output = project.command(*SUBMIT, "--set", "slurm.partition=nowhere", status=1)
    assert "Slurm rejected" in output and "nowhere" in output
    assert "Ended before" not in repr(project.experiment().status())
    assert "MaxArraySize" in project.command(*SUBMIT[:-1], 1500, "--set=replications=2e3", status=1)


def test_without_sbatch(project):
    assert "no sbatch" in project.command(*SUBMIT, status=2, env={"PATH": ""})
    assert "#SBATCH --array=1-3" in project.command(*SUBMIT, "--dry-run", env={"PATH": ""})
    assert not project.out.exists()


@pytest.mark.parametrize(
    "settings", [{"partition": "a\ntouch x"}, {"options": {"a b": 1}}, {"options": {"array": 1}}]
)
def test_an_option_cannot_become_a_command(project, settings):
    with pytest.raises(mc.InputError, match="slurm"):
        project.experiment(slurm=settings).slurm(2, dry_run=True)
