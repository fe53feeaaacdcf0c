"""The parts of the suite `width`: its inputs, its jobs, and how a job is watched."""
