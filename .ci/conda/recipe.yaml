# rattler-build build --recipe .ci/conda/recipe.yaml --output-dir ../conda-packages
package:
  name: cpgfind
  version: 0.4.0

source:
  path: ../..

build:
  script: python -m pip install . --no-deps --no-build-isolation
  python:
    entry_points:
      - cpgfind = cpgfind.__main__:run

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ stdlib('c') }}
  host:
    - python
    - pip
    - setuptools >=77
    - cython >=3.3.2,<3.4
  run:
    - python
    - if: match(python, "<3.14")
      then: backports.zstd >=1.0
    - biopython >=1.86
    - click >=8.2
    - jinja2 >=3.1
    - matplotlib-base >=3.9
    - numpy >=2.0
    - python-isal >=1.7.2
    - pyyaml >=6.0
    - scipy >=1.13
    - tqdm >=4.66

tests:
  - python:
      imports: [cpgfind]
  - files:
      source: [tests/data/chr20_slice.fa.gz]
    script:
      - cpgfind decode tests/data/chr20_slice.fa.gz -o islands.bed -o islands.bb
      - grep -q island islands.bed
      - cpgfind plot tests/data/chr20_slice.fa.gz -o islands.png

about:
  summary: Find CpG islands with hidden Markov models
  license: MIT
  license_file: LICENSE
