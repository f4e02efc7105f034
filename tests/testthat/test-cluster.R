test_that("a build without MPI says how to get it", {
  skip_if(gbt_info()$mpi, "MPI is built in")
  expect_refusal(gbt_mpi(), "--with-mpi")
})

test_that("`cluster` must come from gbt_mpi()", {
  expect_refusal(gbt_control(cluster = list(rank = 0, size = 2)), "must come from `gbt_mpi()`")
  expect_refusal(gbt_data(iris, "Species", cluster = 2), "must come from `gbt_mpi()`")
})

# Gives what each rank found, and mpirun's status. Ranks talk through shared memory and loopback.
run_ranks <- function(script, size, devices = "cpu", folder = withr::local_tempdir(), status = 0) {
  skip_if_not(gbt_info()$mpi, "no MPI")
  withr::local_dir(test_path())
  withr::local_envvar(
    OMPI_ALLOW_RUN_AS_ROOT = 1, OMPI_ALLOW_RUN_AS_ROOT_CONFIRM = 1, OMPI_MCA_btl = "self,vader",
    OMPI_MCA_pml = "ob1", OMPI_MCA_oob_tcp_if_include = "lo", OMPI_MCA_mpi_yield_when_idle = 1,
    OMPI_MCA_btl_vader_single_copy_mechanism = "none", R_TESTS = "",
    R_LIBS = paste(.libPaths(), collapse = .Platform$path.sep)
  )
  log <- withr::local_tempfile()
  ended <- system2("mpirun", stdout = log, stderr = log, timeout = 240, c(
    "--oversubscribe --bind-to none -n", size, file.path(R.home("bin"), "Rscript"),
    "scripts/ranks.R", script, shQuote(folder), devices
  ))
  expect_equal(ended, status, info = paste(readLines(log), collapse = "\n"))
  lapply(list.files(folder, "^rank", full.names = TRUE), readRDS)
}

expect_same_models <- function(script, size, devices = "cpu", fewest) {
  skip_if_not_installed("Matrix")
  skip_if_not_installed("survival")
  found <- run_ranks(script, size, devices)
  expect_equal(lengths(found) >= fewest, rep(TRUE, size))
  expect_equal(unique(names(which(!unlist(found)))), character())
}

for (size in 1:3) {
  test_that(paste("pairs of features give the model of one process on", counted(size, "rank")), {
    expect_same_models("pairs", size, fewest = 180)
  })

  test_that(paste("every kind of fit and shard does too, on", counted(size, "rank")), {
    expect_same_models("shards", size, fewest = 15)
  })
}

for (devices in list("cuda", c("cpu", "cuda"))) {
  test_that(paste("so do two ranks on", listed(devices)), {
    need_cuda()
    expect_same_models("pairs", 2, devices, fewest = 180)
    expect_same_models("shards", 2, devices, fewest = 15)
  })
}

for (size in 2:3) {
  test_that(paste("a failure on one of", size, "ranks ends the fit on all, and the next works"), {
    found <- run_ranks("failures", size)
    last <- size - 1
    disagreements <- c(
      setting = paste0("Ranks 0 and ", last, " disagree on `l2`: 1 and 2"),
      column = paste("rank", last, "lacks `smooth`"), type = "the type of column `smooth`",
      weights = "whether there is `weights`", terms = "the formula's terms",
      groups = "each group within one rank", cuts = "`gbt_data(cluster =)`",
      auc = "`metric = \"auc\"` sorts all the rows",
      `pilot folds` = "whether there is `folds`", `listed folds` = "disagree on `folds`"
    )
    for (name in names(disagreements)) {
      expect_length(unique(lapply(found, `[[`, name)), 1)
      expect_match(found[[1]][[name]], disagreements[[name]], fixed = TRUE)
    }
    stopped <- paste("Rank", last, "stopped:")
    own <- c(argument = "`l2`", label = "must be finite", callback = "cut off",
             `last callback` = "cut off")
    for (name in names(own)) {
      expect_match(found[[size]][[name]], own[[name]], fixed = TRUE)
      for (other in found[-size]) expect_equal(other[[name]], paste(stopped, found[[size]][[name]]))
    }
    expect_equal(found[[size]]$interrupt, "^C")
    expect_gt(length(found[[size]]$faults), 10)
    for (other in found[-size]) {
      expect_equal(other$interrupt, paste(stopped, "it was interrupted."))
      expect_equal(other$ended, paste(stopped, "its script has ended."))
      expect_equal(other$faults, paste(stopped, found[[size]]$faults))
    }
    expect_equal(sapply(found, `[[`, "stopped"), rep(1, size))
    expect_equal(sapply(found, `[[`, "recovers"), rep(TRUE, size))
    expect_equal(sapply(found, `[[`, "progress"), seq_len(size) == 1)
  })
}

test_that("after a killed rank, any number of ranks resume to the same model", {
  data <- mixed_data(600, wide_levels = 10)
  killed <- withr::local_tempdir()
  expect_length(run_ranks("killed", 2, folder = killed, status = 128 + tools::SIGKILL), 0)
  expect_equal(list.files(killed, "^(checkpoint|unused)$"), "checkpoint")
  for (size in c(1, 3)) {
    folder <- withr::local_tempdir()
    file.copy(file.path(killed, "checkpoint"), folder)
    found <- run_ranks("killed", size, folder = folder)
    expect_length(found, size)
    for (own in found) {
      expect_gte(min(own$rounds), 4)
      expect_identical(own$model, busy_fit(data, tasks$classes_vector, trees = 9))
    }
  }
})

test_that("it works where Rmpi has started MPI", {
  # Loading it would start MPI here.
  skip_if(system.file(package = "Rmpi") == "", "no Rmpi")
  found <- run_ranks("rmpi", 2)[[2]]
  expect_identical(found$model, busy_fit(mixed_data(600, wide_levels = 10), tasks$squared))
  expect_equal(found$ranks, 2)
  expect_match(found$afterwards, "MPI has been stopped")
})
