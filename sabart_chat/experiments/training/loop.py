"""The training loop. Every process runs it; only the first touches the run's folder."""

import math
import time
from typing import Any

import torch
from accelerate import Accelerator

from sabart_chat.core.errors import SabartError
from sabart_chat.core.progress import Progress, silent
from sabart_chat.experiments.training import pace, reporting
from sabart_chat.experiments.training.batches import Batcher
from sabart_chat.experiments.training.job import Inputs, Job
from sabart_chat.experiments.training.learner import Learner
from sabart_chat.experiments.training.objective import Objective
from sabart_chat.experiments.training.record import Validation
from sabart_chat.experiments.training.ridge import ridge_start
from sabart_chat.experiments.training.run_folder import RunFolder, State
from sabart_chat.experiments.training.sampling import Sampler
from sabart_chat.experiments.training.steps import Steps, backpropagate, validate

VALIDATIONS_IN_A_STAGE = 10
MIN_VALIDATION_INTERVAL = 20
SAVE_SECONDS = 300
CPU_PASS_TOKENS, GPU_PASS_TOKENS = 2048, 16_384


class Loop:
    """`folder` is None in every process but the first."""

    def __init__(
        self,
        job: Job,
        inputs: Inputs,
        accelerator: Accelerator,
        state: State,
        folder: RunFolder | None,
        progress: Progress,
        report: reporting.Report,
    ) -> None:
        self.job, self.inputs, self.accelerator, self.state = job, inputs, accelerator, state
        self.folder, self.progress, self.report = folder, progress, report
        self.record, self.recipe = state.record, inputs.settings.recipe
        self.learner = Learner(inputs.origin, self.recipe, inputs.tokens.layout, progress)
        self.model = self.learner.model.to(accelerator.device)
        limit = job.pass_tokens or (CPU_PASS_TOKENS if accelerator.device.type == "cpu" else GPU_PASS_TOKENS)
        self.batcher, self.valid_batcher = (
            Batcher(split.tables, inputs.tokens, self.recipe.variants, limit)
            for split in (inputs.training, inputs.validation)
        )

    def run(self, samplers: list[Sampler]) -> None:
        if self.accelerator.device.type == "cpu":  # a GPU's first pass says little, and its bar soon knows
            self.report(reporting.forecast(self._seconds_left(samplers)))
        if not self.record.losses:
            self._validate(0, self.progress)
        start = 0
        for sampler in samplers:
            done = len(self.record.losses) - start
            if done < sampler.steps:
                self._stage(sampler, done)
            start += sampler.steps
        self.record.finished = True
        if self.folder:
            self.learner.restore(self.state.tensors["best"])
            self.folder.publish(self.learner.save)
            self.folder.finish(self.record)

    def _seconds_left(self, samplers: list[Sampler]) -> float:
        self.progress("Timing a few pairs", 0, None)
        record = self.record
        validations = 1 + sum(math.ceil(each.steps / self._interval(each)) for each in samplers)
        validated = validations * len(self.recipe.variants) * record.validation_pairs
        tokens = pace.tokens_to_train(samplers, validated) * (1 - len(record.losses) / record.steps)
        seconds = pace.seconds_for_a_token(Objective(self.model), samplers[0], self.batcher)
        return seconds * tokens / int(self.accelerator.num_processes)

    def _interval(self, sampler: Sampler) -> int:
        usual = max(MIN_VALIDATION_INTERVAL, sampler.steps // VALIDATIONS_IN_A_STAGE)
        return self.job.validate_every or usual

    def _stage(self, sampler: Sampler, done: int) -> None:
        accelerator, recipe, stage = self.accelerator, self.recipe, sampler.stage
        objective, optimiser = self._set_up(sampler, resuming=done > 0)
        steps = Steps(sampler, self.batcher, accelerator.process_index, accelerator.num_processes)
        saved, step = time.monotonic(), steps[done]
        for number in range(done + 1, sampler.steps + 1):
            self.progress("Training", len(self.record.losses), self.record.steps)
            for group, rate in zip(optimiser.param_groups, (stage.rate, stage.head_rate), strict=True):
                group["lr"] = rate * recipe.rate_factor(number - 1, sampler.steps)
            try:
                loss = backpropagate(accelerator, objective, step, stage.choice_weight)
            except KeyboardInterrupt:  # no weight has changed since the last step, so that one can be kept
                if number > done + 1:
                    self._save(optimiser)
                raise
            if recipe.max_gradient_norm:
                accelerator.clip_grad_norm_(objective.parameters(), recipe.max_gradient_norm)
            optimiser.step()
            optimiser.zero_grad()
            step = steps[number]  # built while a GPU is still busy: reading the loss waits for it
            self.record.losses.append(_finite(float(loss)))
            due = number % self._interval(sampler) == 0 or number == sampler.steps
            if due and self._validate(sampler.number + 1, silent) is self.record.best:
                self.state.tensors["best"] = self.learner.weights()
                if self.folder:
                    self.folder.publish(self.learner.save)
            if due or time.monotonic() - saved > SAVE_SECONDS:
                self._save(optimiser)
                saved = time.monotonic()

    def _set_up(self, sampler: Sampler, resuming: bool) -> tuple[Any, Any]:
        """The stage's objective and optimiser, under accelerate, with the weights as they must be."""
        stage, tensors, learner = sampler.stage, self.state.tensors, self.learner
        self.accelerator.free_memory()  # the stage before has hooks on the weights
        if tensors:
            learner.restore(tensors["weights" if resuming else "best"])
        if stage.ridge_start and not resuming and (slots := learner.unread_slots()):
            tables, tokens = self.inputs.training.tables, self.inputs.tokens
            self.record.ridge_r_squared = ridge_start(self.model, slots, tables, tokens, self.progress)
        optimiser = torch.optim.AdamW(
            learner.parameter_groups(stage), weight_decay=self.recipe.weight_decay, fused=True
        )
        if resuming:
            moments = {int(key): value for key, value in tensors.items() if key.isdecimal()}
            optimiser.load_state_dict({**optimiser.state_dict(), "state": moments})
        if self.state.scaler and self.accelerator.scaler:
            self.accelerator.scaler.load_state_dict(self.state.scaler)
        prepared: tuple[Any, Any] = self.accelerator.prepare(
            Objective(self.model, stage.choice_dropout), optimiser
        )
        return prepared

    def _validate(self, stage: int, progress: Progress) -> Validation:
        split = self.inputs.validation
        losses = validate(self.accelerator, Objective(self.model), split, self.valid_batcher, progress)
        validation = Validation(len(self.record.losses), stage, losses)
        _finite(validation.loss)
        self.record.validations.append(validation)
        self.report(reporting.status(self.record))
        return validation

    def _save(self, optimiser: Any) -> None:
        state, scaler = self.state, self.accelerator.scaler
        state.tensors = {"best": state.tensors.get("best", {})}
        state.scaler = scaler.state_dict() if scaler else {}
        if self.folder:
            moments = {str(key): value for key, value in optimiser.state_dict()["state"].items()}
            tensors = {**state.tensors, "weights": self.learner.weights(), **moments}
            self.folder.save(State(self.record, tensors, state.scaler))


def _finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise SabartError("The loss is no longer finite. Train again with a lower learning rate, or in fp32.")
    return loss
