from goldstd.jobs.execution import TASK_MODULES as TASK_MODULES
