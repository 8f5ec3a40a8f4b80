from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

# mim looks for a wheel's scripts and configs in the folder of its first file. This name sorts before `../../../bin`.
FOR_MIM = "+bcn_mm_mim"


class BuildWithStudyTemplate(build_py):
    """Puts the configs, the stage graph and mim's scripts into `bcn_mm/.mim/`, where `bcn-mm init` finds them."""

    def run(self) -> None:
        super().run()
        if self.editable_mode:
            return
        for pattern in Path("bcn_mm/study/template.txt").read_text(encoding="utf-8").split():
            for file in Path().glob(pattern):
                self.add(file, "bcn_mm/.mim")
                if file.suffix == ".py":
                    self.add(file, FOR_MIM)

    def add(self, file: Path, folder: str) -> None:
        target = Path(self.build_lib, folder, file)
        self.mkpath(str(target.parent))
        self.copy_file(str(file), str(target))


setup(
    name="bcn_mm",
    version="0.2.0",
    description="A reproducibility harness for weakly-supervised video representation learning",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    packages=find_packages(include=["bcn_mm*"]),
    package_data={
        "bcn_mm": ["py.typed"],
        "bcn_mm.apps": ["*.html", "*.js", "*/*.html", "*/*.js", "*/*.css"],
        "bcn_mm.formats.public": ["catalogue.yaml"],
        "bcn_mm.reporting": ["published.yaml"],
        "bcn_mm.study": ["template.txt", "own_params.yaml"],
    },
    cmdclass={"build_py": BuildWithStudyTemplate},
    python_requires=">=3.11",
    install_requires=[
        "av>=18",
        "dvc~=3.67.1",  # bcn_mm/pipeline/dvc_calls.py calls into its package
        "faiss-cpu>=1.9",
        "filelock>=4.7",  # a forked worker does not inherit its locks
        "gensim>=4.4",
        "huggingface_hub>=1",
        "importlib_metadata",  # mmaction2 needs it and does not say so
        "jinja2>=3.1",
        "joblib>=1.4",
        "libarchive-c>=5.1",  # for RAR; it calls the system's libarchive
        "matplotlib>=3.9",
        "mmaction2==1.2.0",
        "mmcv-lite==2.1.0",  # mmaction2 refuses 2.2
        "mmengine>=0.11.0rc3,<0.12",  # 0.10 cannot load checkpoints under this torch
        "numpy>=2.2",
        "onedl-mim>=0.5.1",
        "onnx>=1.17",
        "onnxruntime>=1.20,<1.29",  # later ones come with telemetry
        "opencv-python",
        "openpyxl>=3.1",
        "openxlab==0.0.11",  # mim needs it, and later releases pin an old setuptools
        "pandas>=2.2,<3",
        "pebble>=5.1",
        "pillow>=11.3",  # reads AVIF
        "pillow-heif>=1.1",
        "platformdirs>=4",
        "psutil>=6",
        "pyarrow>=17",
        "pydantic>=2.12",
        "requests>=2.32",
        "rich>=13",
        "ruamel.yaml>=0.18",
        "safetensors>=0.5",
        "scikit-learn>=1.6",
        "scipy>=1.13",
        "sentencepiece>=0.2",  # SigLIP's tokenizer
        "submitit>=1.5.2",
        "threadpoolctl>=3",
        "tokenizers>=0.22",
        "torch>=2.6",
        "transformers>=5.27,<6",  # some earlier ones load VideoMAE's biases as zeros
        "typer>=0.19",  # the first to take a Literal as a choice
        "typing-extensions>=4.12",
        "urllib3>=2",  # earlier ones take a download that breaks off for whole
    ],
    extras_require={
        "collect": ["yt-dlp[default,deno]>=2025.11.12"],
        "tensorboard": ["tensorboard"],
        "dev": ["build", "cleanlab", "hypothesis", "mypy", "playwright", "pytest", "pytest-xdist", "ruff"],
    },
    entry_points={"console_scripts": ["bcn-mm = bcn_mm.cli.main:main"]},
)
