# Judges accuracy on the public data of corpus.R, as loss over a peer's.
#
#   Rscript accuracy.R default|changes|tune|peers|tuned_peers [part=develop|aside]
#                      [tasks=ames,wage] [threads=2]
#
#   default      gbt_train() beside CatBoost, whose losses are read from peer-losses.csv
#   changes      the same with one kind of tree, and then with each of its defaults changed in turn
#   tune         gbt_tune() beside CatBoost, and beside gbt_train()
#   peers        fits each peer at its defaults again, and prints the rows of peer-losses.csv
#   tuned_peers  gbt_tune() beside peers that get as many trials, on one held-out quarter

here <- dirname(sub("--file=", "", grep("^--file=", commandArgs(), value = TRUE)))
bench <- new.env()
for (file in c("options.R", "corpus.R", "accuracy-learners.R")) {
  sys.source(file.path(here, file), bench)
}
threads <- as.numeric(bench$option("threads", 2))
options(gbt.threads = threads, width = 120)

corpus <- bench$read_corpus(here)
part <- bench$option("part", "develop")
corpus <- corpus[bench$option("tasks", names(Filter(function(one) one$part == part, corpus)))]
stored <- utils::read.csv(file.path(here, "peer-losses.csv"))
stored <- stored[stored$library == "catboost", ]
catboost <- stored[match(names(corpus), stored$task), ]
kinds <- vapply(corpus, `[[`, "", "kind")

# Tasks by `loss` and `seconds`. Each is shown as it ends.
judge_all <- function(label, learn, ...) {
  as.data.frame(t(vapply(corpus, function(entry) {
    result <- bench$judge(bench$load_task(entry), learn, ...)
    message(sprintf("%-10s %-15s %10.6g %7.1f s", label, entry$name, result[1], result[2]))
    result
  }, numeric(2))))
}

# The interval is that of a mean over tasks, from Student's t.
report <- function(title, ratios) {
  names(ratios) <- names(corpus)
  cat("\n", title, "\n", sep = "")
  print(do.call(rbind, lapply(split(ratios, kinds), function(own) {
    ends <- if (length(own) > 1) exp(stats::t.test(log(own))$conf.int) else c(NA, NA)
    worst <- utils::head(sort(own, decreasing = TRUE), 5)
    data.frame(tasks = length(own), mean = exp(mean(log(own))), low = ends[1], high = ends[2],
               median = stats::median(own), wins = sum(own < 1),
               worst = toString(sprintf("%s %.2f", names(worst), worst)))
  })), digits = 3)
}

beside_catboost <- function(label, ...) {
  own <- judge_all(label, bench$gbt_learner(...))
  report(paste(label, "over CatBoost at its defaults"), own$loss / catboost$loss)
  cat(sprintf("%.0f s, and CatBoost %.0f s\n", sum(own$seconds), sum(catboost$seconds)))
  invisible(own$loss)
}

changes <- list(
  one_kind = list(), linear_leaves = list(control = gbt::gbt_control(linear_leaves = TRUE)),
  no_pilots = list(trees = 300), no_sampling = list(sample_size = 1, mtry = Inf),
  no_cat_smooth = list(control = gbt::gbt_control(cat_smooth = 0)),
  no_level_cost = list(control = gbt::gbt_control(level_cost = 0)),
  no_split_noise = list(control = gbt::gbt_control(split_noise = 0)),
  no_leaf_smooth = list(control = gbt::gbt_control(leaf_smooth = 0))
)

# Giving `max_leaves` its own default keeps the pilots to one kind of tree.
change_defaults <- function() {
  variants <- c(list(defaults = list()), lapply(changes, c, max_leaves = Inf))
  results <- Map(judge_all, names(variants), lapply(variants, do.call, what = bench$gbt_learner))
  print(do.call(rbind, lapply(results, function(own) {
    rise <- own$loss / results$one_kind$loss
    data.frame(t(exp(tapply(log(own$loss / catboost$loss), kinds, mean))),
               seconds = sum(own$seconds), most_hurt = names(corpus)[which.max(rise)],
               by = max(rise))
  })), digits = 3)
}

tuning_gain <- function() {
  untuned <- beside_catboost("gbt_train")
  report("gbt_tune over gbt_train", beside_catboost("gbt_tune", train = gbt::gbt_tune) / untuned)
}

refit_peers <- function() {
  utils::write.csv(do.call(rbind, lapply(names(bench$peer_fits), function(library) {
    cbind(task = names(corpus), library, version = format(utils::packageVersion(library)),
          signif(judge_all(library, bench$peer_learner(library, threads)), 6))
  })), quote = FALSE, row.names = FALSE)
}

beside_tuned_peers <- function() {
  own <- judge_all("gbt_tune", bench$gbt_learner(train = gbt::gbt_tune), folds = 0)$loss
  peers <- sapply(names(bench$peer_fits), simplify = FALSE, function(library) {
    judge_all(library, bench$tuned_peer_learner(library, threads, bench$task_loss), folds = 0)$loss
  })
  for (library in names(peers)) report(paste("Over tuned", library), own / peers[[library]])
  report("Over the best tuned peer of each task", own / do.call(pmin, peers))
}

modes <- c("default", "changes", "tune", "peers", "tuned_peers")
switch(match.arg(commandArgs(trailingOnly = TRUE)[1], modes), tune = tuning_gain(),
       default = beside_catboost("gbt_train"), peers = refit_peers(),
       changes = change_defaults(), tuned_peers = beside_tuned_peers())
