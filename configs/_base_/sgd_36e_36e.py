# Section 4.2. Every method gets both stages, so that no gain is only longer training.
train_cfg = dict(
    type="TwoStageLoop",
    total_batch=256,
    stages=[1, 2],
    first=dict(epochs=36, lr=0.08, decay="step", step_iterations=200_000),
    second=dict(epochs=36, lr=0.008, decay="step", step_iterations=200_000),
)

optim_wrapper = dict(
    constructor="TwoGroupConstructor",
    optimizer=dict(type="SGD", momentum=0.9, weight_decay=1e-4, fused=True),
)
