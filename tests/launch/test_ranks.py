"""Which processes are the ranks of a job."""

from pathlib import Path

from recording import SCENARIOS
from support import PROGRAMS, amd, summary, waveprof

BATCH_SCRIPT = {"SLURM_JOB_ID": 77, "SLURM_PROCID": 0, "SLURM_NTASKS": 4}


def ranks_by_command(folder):
    rows = summary(folder)["by_process"]
    return sorted((Path(row["command"].split()[0]).name, row["rank"]) for row in rows)


def test_a_batch_script_is_no_rank():
    for folder in "waveprof-true", "waveprof-true-2":
        assert "This is rank" not in waveprof("record", "true", env=BATCH_SCRIPT).stderr
        assert ranks_by_command(folder) == [("true", None)]


def test_the_tasks_of_a_slurm_step_are_ranks():
    for rank in 0, 1:
        waveprof("record", "true", env=BATCH_SCRIPT | {"SLURM_STEP_ID": 3, "SLURM_PROCID": rank})
    assert ranks_by_command("waveprof-true-77.3") == [("true", 0), ("true", 1)]


def test_rank_0_points_to_the_whole_job_and_gives_no_advice_of_its_own():
    command = ["record", "-d", "job", PROGRAMS / "host-stacks", "deep"]
    printed = waveprof(*command, env={"RANK": 0, "WORLD_SIZE": 4}).stderr
    assert "This is rank 0 of 4 alone" in printed and "waveprof report job" in printed
    assert "leaf" in printed and "What to fix" not in printed
    assert "What to fix" in waveprof(*command[:2], "alone", *command[3:]).stderr


def test_a_launcher_inside_a_slurm_task_is_no_rank_but_its_workers_are():
    for node in 0, 1:
        workers = [f"RANK={2 * node + local} WORLD_SIZE=4 /bin/true" for local in (0, 1)]
        task = BATCH_SCRIPT | {"SLURM_STEP_ID": 0, "SLURM_PROCID": node}
        waveprof("record", "-d", "job", "sh", "-c", "; ".join([*workers, "(:); :"]), env=task)
    assert ranks_by_command("job") == [("sh", None)] * 4 + [("true", rank) for rank in range(4)]


def test_the_ranks_of_pals_keep_apart_without_knowing_their_number():
    for job in "first", "second":
        for rank in 1, 2, 0:
            waveprof("record", "true", env={"PALS_RANKID": rank, "PALS_APID": job})
        assert ranks_by_command(f"waveprof-true-{job}") == [("true", rank) for rank in range(3)]
    for rank in 0, 1:
        flags = ["--marker-trace", "-o", "out", "--", SCENARIOS, "many", 1]
        amd("rocprofv3", *flags, env={"PALS_RANKID": rank})
    assert sorted(map(str, Path().glob("*.db"))) == ["out_0_results.db", "out_1_results.db"]
