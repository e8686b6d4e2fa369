# conda env create -f environment.yml && conda activate chemosense && make test VENV=$CONDA_PREFIX
name: chemosense
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - filelock>=3.15
  - h5py>=3.11
  - ipykernel>=6.29
  - jinja2>=3.1
  - joblib>=1.5
  - jupyterlab>=4.2
  - latex2mathml>=3.77
  - matplotlib-base>=3.9
  - nbconvert-core>=7.16
  - nbformat>=5.10
  - numba>=0.61
  - numpy>=2.0
  - pandas>=3.0
  - papermill>=2.6
  - pooch>=1.8
  - pyarrow>=17
  - pydantic>=2.8
  - pygments>=2.15
  - python-calamine>=0.6
  - pyyaml>=6
  - rdata>=1.0
  - scikit-learn>=1.7
  - scipy>=1.14
  - seaborn-base>=0.13
  - statsmodels>=0.14.5
  - threadpoolctl>=3.5
  - tqdm>=4.66
  # Clusters
  - distributed>=2025.1
  # Installing and testing
  - editables
  - hatchling>=1.27
  - hypothesis>=6.100
  - make
  - mypy>=1.15
  - openpyxl>=3.1
  - pip
  - psutil
  - pytest>=8
  - pytest-xdist>=3.6
  - ruff>=0.12
