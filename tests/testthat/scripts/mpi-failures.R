# The message with which each kind of failure ends, where the last rank is at fault.
data <- mixed_data(600, wide_levels = 10)
d <- cbind(data$x, y = data$number)[shard(600), ]
is_last <- cluster$rank == cluster$size - 1
on_last <- function(value, usual = NULL) if (is_last) value else usual

fit <- function(data = d, ..., formula = y ~ ., trees = 3, callback = NULL) {
  gbt_train(formula, data, trees = trees, ..., device = device, verbose = FALSE,
            control = gbt_control(cluster = cluster, callback = callback))
}
note <- function(name, code) {
  found[[name]] <<- tryCatch(class(code), error = conditionMessage, interrupt = function(e) "^C")
}

before <- fit(seed = 1)
note("setting", fit(l2 = on_last(2, 1)))
note("column", fit(on_last(d[-1], d)))
note("type", fit(on_last(transform(d, smooth = "a"), d)))
note("weights", fit(weights = on_last(d$smooth)))
note("terms", fit(formula = y ~ scale(smooth)))
note("groups", fit(loss = "rank", formula = count ~ smooth, groups = d$flag))
note("cuts", gbt_train(gbt_data(d, "y"), control = gbt_control(cluster = cluster)))
note("auc", fit(formula = flag ~ smooth, metric = "auc"))
note("pilot folds", fit(trees = NULL, folds = on_last(3)))
note("listed folds", fit(trees = NULL, folds = list(list(train = 1:99, test = on_last(100, 101)))))
note("argument", fit(l2 = on_last(-1, 1)))
note("label", fit(on_last(transform(d, y = Inf), d)))
note("callback", fit(callback = on_last(function(iter, history) stop("cut off"))))
note("last callback", fit(trees = 1, callback = on_last(function(iter, history) stop("cut off"))))
note("interrupt", fit(callback = on_last(function(iter, history) {
  tools::pskill(Sys.getpid(), tools::SIGINT)
  Sys.sleep(5)
})))
found$stopped <- max(fit(callback = on_last(function(iter, history) "stop"))$history$iter)

# Fails the last rank's allocations in turn, some of them while sums are in flight.
found$faults <- character()
for (nth in seq_len(5000)) {
  if (is_last) native("probe_fault", list(nth = nth))
  note("fault", fit(trees = 1, tree_depth = 2, seed = 1))
  native("probe_fault", list(nth = 0))
  if (found$fault == "gbt") break
  found$faults <- c(found$faults, found$fault)
}
found$recovers <- identical(fit(seed = 1), before)
found$progress <- length(utils::capture.output(type = "message", invisible({
  options(cli.progress_show_after = 0)
  gbt_train(y ~ ., d, trees = 2, verbose = TRUE, control = gbt_control(cluster = cluster))
}))) > 0
if (!is_last) note("ended", fit())
