"""Jobs, their keys and receipts, `dvc.yaml`, and local and Slurm runs. It knows nothing of video or BCN."""
