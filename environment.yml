# conda env create -f environment.yml, from this folder. The route for Windows, where there is no make.
name: portrayal
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - cachetools>=5.3,<9
  - charset-normalizer>=3.4,<4
  - ipykernel>=7.4,<8
  - ipywidgets>=8.1,<9
  - joblib>=1.4,<2
  - jupyter_client>=8.10,<9
  - jupyterlab>=4.2,<5
  - lxml>=5.3,<7
  - matplotlib-base>=3.9,<4
  - nbclient>=0.10,<1
  - numpy>=2.0,<3
  - openpyxl>=3.1,<4
  - pandas>=3.0,<4
  - papermill>=2.7,<3
  - platformdirs>=4.2,<5
  - pytorch-cpu>=2.13,<3
  - requests>=2.32,<3
  - scikit-learn>=1.6,<2
  - scipy>=1.14,<2
  - seaborn>=0.13.2,<0.14
  - statsmodels>=0.14.4,<1
  - tqdm>=4.66,<5
  - transformers>=5.0,<6
  - pip
  - pip:
      - -e .
