"""Importing this registers the loop, sampler, optimisers and hooks with mmaction2."""

# ruff: noqa: F401
import bcn_mm.datasets  # registers all that a config names
import bcn_mm.engine.stock_runner
from bcn_mm.engine.checkpoint import AtomicCheckpointHook
from bcn_mm.engine.epoch_resume import EpochResumeHook
from bcn_mm.engine.loop import TwoStageLoop
from bcn_mm.engine.monitor import CalibrationMonitorHook
from bcn_mm.engine.optimizer import OrthogonalMomentum, TwoGroupConstructor
from bcn_mm.engine.precision import CpuAmpOptimWrapper
from bcn_mm.engine.running_targets import RunningTargetsHook
from bcn_mm.engine.sampler import KeyedEpochSampler, KeyedSampler
from bcn_mm.engine.snapshots import SnapshotHook
from bcn_mm.engine.stage_switch import StageSwitchHook
