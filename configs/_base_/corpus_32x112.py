train_dataloader = dict(
    batch_size=32,  # the most that one process takes at once; see train_cfg.total_batch
    num_workers=8,
    sampler=dict(type="KeyedSampler"),
    collate_fn=dict(type="collate_clips"),
    dataset=dict(
        type="WebCorpusDataset",
        # The table of the original files, or with format="pack" a folder from `bcn-mm pack`.
        path="data/corpus.csv",
        format="corpus",
        prototypes="work/prototypes",
        clip=dict(length=32, interval=1, size=112, short_side=128),
        pipeline=[
            dict(type="DecodeRandomClip"),
            dict(type="MultiScaleCropResize"),
            dict(type="RandomMirror"),
        ],
    ),
)

# What `mim test` evaluates on.
benchmarks = dict(ucf101=dict(path="data/ucf101", format="ucf101", protocol=dict(views=10, splits=(1, 2, 3))))
