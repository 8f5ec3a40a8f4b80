_base_ = ["lgd_r50.py", "corpus_32x112.py", "sgd_36e_36e.py", "runtime.py"]
