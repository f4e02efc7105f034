# rattler-build build --recipe tools/conda --channel conda-forge
#
# The package uses a GPU where there is a driver, and else the CPU. The variable `with_cuda_arch`
# narrows the architectures, for a quicker build.
package:
  name: r-gbt
  version: 0.2.0

source:
  path: ../..

build:
  skip: not linux
  dynamic_linking:
    rpaths: [lib/R/lib, lib]
  script:
    env:
      with_cuda_arch: ${{ env.get("with_cuda_arch", default="75,80,90,100,120") }}
    content: MAKEFLAGS=-j$CPU_COUNT "$R" CMD INSTALL --configure-args=--with-cuda .

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cuda-nvcc 13.*
    - make
  host:
    - r-base
    - r-cli
    - r-jsonlite
  run:
    - r-cli
    - r-jsonlite
  # The CUDA runtime is linked in.
  ignore_run_exports:
    by_name: [cuda-version, cuda-cudart]

tests:
  - script: >-
      Rscript -e 'library(gbt); gbt_info(); fit <- gbt_train(Species ~ ., iris, seed = 1)'
      -e 'stopifnot(mean(predict(fit, iris, type = "class") == iris$Species) > 0.9)'

about:
  summary: Fast and reproducible gradient-boosted trees and random forests for R
  license: MIT
  license_file: LICENSE.md
