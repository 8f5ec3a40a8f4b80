# The authors' settings. docs/reference/retrieval.md explains each key.
randomness = dict(seed=0)
features = ["image"]
pretrain = False

encoders = dict(
    bow=dict(type="BagOfWords"),
    w2v=dict(type="MeanWord2Vec"),
    netvlad=dict(type="NetVLAD", clusters=32),
    gru=dict(type="BiGRU", units=1024),
    bert=dict(
        type="FrozenBERT", model="google-bert/bert-base-uncased@86b5e0934494bd15c9632b12f734a8a67f723594", tokens=25
    ),
)
model = dict(type="SEA", space=2048, dropout=0.2, margin=0.2)
words = dict(least_count=5, width=500)

optim_wrapper = dict(optimizer=dict(type="RMSprop", lr=1e-4), clip_grad=dict(max_norm=2))
schedule = dict(epochs=80, batch_size=128, decay=0.99, halve_after=3, stop_after=11)

data = dict(
    train=[dict(path="data/msrvtt", format="msrvtt", part="train")],
    val=dict(path="data/msrvtt", format="msrvtt", part="val"),
    tests=dict(msrvtt=dict(path="data/msrvtt", format="msrvtt", part="test")),
    features=dict(image=dict(image_model="microsoft/resnet-50@34c2154c194f829b11125337b98c8f5f9965ff19")),
)
cache = "work/retrieval_cache"

cpu_threads = None
save_epochs = True
resume = False
log_level = "INFO"
