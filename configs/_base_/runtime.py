custom_imports = dict(imports=["bcn_mm.engine"])
default_scope = "mmaction"
randomness = dict(seed=0)
cpu_threads = None  # the cores that the loader's workers leave
mixed_precision = True  # on a GPU only
compile_backbone = False  # with torch.compile

custom_hooks = [
    dict(type="StageSwitchHook"),
    dict(type="RunningTargetsHook"),
    dict(type="CalibrationMonitorHook"),
]
default_hooks = dict(
    checkpoint=dict(type="AtomicCheckpointHook", interval=5000),
    logger=dict(type="LoggerHook", interval=200, log_metric_by_epoch=False),
    param_scheduler=None,  # StageSwitchHook sets the learning rate
    sampler_seed=None,
)

env_cfg = dict(cudnn_benchmark=True, mp_cfg=dict(mp_start_method="fork"))
log_processor = dict(by_epoch=False, window_size=50, mean_pattern="loss|time|grad_norm|t2q|q2t|rss|confidence")
log_level = "INFO"
load_from = None
resume = False
