"""A run from end to end: check the job, prepare its data, claim its folder and train."""

import os
from contextlib import nullcontext

from sabart_chat.core.errors import SabartError, explaining_full_gpu, require_extra
from sabart_chat.core.progress import Progress, silent
from sabart_chat.experiments.training.job import Job, gather_inputs
from sabart_chat.experiments.training.record import FORMAT, Record
from sabart_chat.experiments.training.reporting import Report, size
from sabart_chat.experiments.training.run_folder import RunFolder
from sabart_chat.experiments.training.sampling import Sampler


def _unwatched(line: str) -> None:
    pass


def train(job: Job, progress: Progress = silent, report: Report = _unwatched) -> Record | None:
    """Train into `job.out`, or go on with the run that is there. Only the first process gets the record."""
    require_extra("train")
    if os.environ.get("LOCAL_RANK", "0") != "0":
        progress, report = silent, _unwatched
    folder = RunFolder(job.out)
    if os.environ.get("RANK", "0") == "0":
        folder.check()  # now, as preparing the data can take long
    inputs = gather_inputs(job, progress)
    recipe = inputs.settings.recipe
    samplers = [Sampler(inputs.training, recipe, number) for number in range(len(recipe.stages))]
    steps = sum(sampler.steps for sampler in samplers)
    record = Record(FORMAT, inputs.settings, steps, len(inputs.training.pairs), len(inputs.validation.pairs))
    report(size(record))

    # These take seconds to import, which a mistake in the job should not wait for.
    progress("Loading the model", 0, None)
    from accelerate.utils import broadcast_object_list

    from sabart_chat.experiments.training.loop import Loop
    from sabart_chat.experiments.training.processes import join_processes

    accelerator = join_processes(job.precision)  # only now: one that waited long for the data would time out
    if min(sampler.batch_size for sampler in samplers) < accelerator.num_processes:
        raise SabartError("A batch needs at least one pair for each process.")
    first = accelerator.is_main_process
    with folder.claimed(record) if first else nullcontext() as found:
        (state,) = broadcast_object_list([found])
        if state.record.losses:
            report(f"Steps already taken: {len(state.record.losses):,}.")
        if not state.record.finished:
            with explaining_full_gpu("Free some of it, or run it again with fewer --pass-tokens."):
                loop = Loop(job, inputs, accelerator, state, folder if first else None, progress, report)
                loop.run(samplers)
    accelerator.end_training()
    return state.record if first else None
