"""The one place that loads ONNX Runtime, and that decides whether a GPU can be used."""

import logging
import os
import subprocess
import sys
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from saltic.lazy_imports import import_lock

log = logging.getLogger(__name__)

_GPU = "CUDAExecutionProvider"
_CPU = "CPUExecutionProvider"
_ERRORS_ONLY = 3
_PROBE = f"import sys; from {__name__} import runs_on_gpu; sys.exit(not runs_on_gpu())"


def has_gpu() -> bool:
    """Whether models really run on a GPU here.

    onnxruntime-gpu lists CUDA as available even where there is no card, driver or library for it,
    and then quietly runs on the CPU. Only an attempt shows which it will be.
    """
    return _GPU in _onnxruntime().get_available_providers() and _probe_succeeds()


def session(
    graph: Path | bytes, *, threads: int = 1, gpu: bool = False, any_shape: bool = False
) -> Any:
    """An inference session, on the GPU if that is asked for and there is one.

    Pass `any_shape` if its inputs vary in shape, or it keeps a plan of its memory for every shape.
    """
    return _session(graph, threads, cuda=gpu and has_gpu(), any_shape=any_shape)


def fuse_operations(source: Path, target: Path) -> None:
    """Write a graph with patterns such as GELU as single operations, and products as they are."""
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _ERRORS_ONLY
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    unfused = ["ConvActivationFusion", "ConvAddActivationFusion", "MatmulTransposeFusion"]
    onnxruntime.InferenceSession(source, options, [_CPU], disabled_optimizers=unfused)


def runs_on_gpu() -> bool:
    """Run a tiny convolution, which needs cuDNN as well as CUDA, and report where it ran."""
    with import_lock:
        import numpy as np
        import onnx.parser

    model = onnx.parser.parse_model(
        '<ir_version: 8, opset_import: ["" : 17]> '
        "probe (float[1, 1, 1, 1] x) => (float[1, 1, 1, 1] y) { y = Conv(x, x) }"
    )
    probe = _session(model.SerializeToString(), 1, cuda=True)
    probe.run(None, {"x": np.ones((1, 1, 1, 1), np.float32)})
    return _GPU in probe.get_providers()  # read last, since a run that fails falls back to the CPU


@cache
def _probe_succeeds() -> bool:
    """Probe in a child, since a process that has touched CUDA holds GPU memory until it ends."""
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    probe = subprocess.run(
        [sys.executable, "-c", _PROBE],
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if probe.returncode:
        log.info("CUDA cannot be used, so models run on the CPU: %r", probe.stderr)
    return not probe.returncode


def _session(graph: Path | bytes, threads: int, *, cuda: bool, any_shape: bool = False) -> Any:
    onnxruntime = _onnxruntime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = not any_shape
    # Otherwise idle threads go on spinning, on the cores that the search which follows needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.log_severity_level = _ERRORS_ONLY
    if cuda:
        onnxruntime.preload_dlls()  # pip puts CUDA and cuDNN where the system does not look
    return onnxruntime.InferenceSession(graph, options, [_GPU, _CPU] if cuda else [_CPU])


def _onnxruntime() -> ModuleType:
    # Official builds report their use to Microsoft unless this is set before they are loaded.
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    with import_lock:
        import onnxruntime

    module: ModuleType = onnxruntime
    return module
