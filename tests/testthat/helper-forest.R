# Few trees leave some rows in every bag, which warns.
small_forest <- function(x, y, ..., trees = 3, seed = 1) {
  withCallingHandlers(
    gbt_forest(x, y, ..., trees = trees, seed = seed, verbose = FALSE),
    gbt_warning = function(warning) {
      if (startsWith(conditionMessage(warning), "No tree")) invokeRestart("muffleWarning")
    }
  )
}

# Unsigned 64-bit arithmetic in plain R, on matrices with a column for each of four 16-bit limbs.
limbs <- function(x) outer(x, 65536^(0:3), function(x, unit) x %/% unit %% 65536)

hex_limbs <- function(text, rows) {
  matrix(strtoi(substring(text, c(13, 9, 5, 1), c(16, 12, 8, 4)), 16), rows, 4, byrow = TRUE)
}

carried <- function(x) {
  for (i in 1:3) x[, i + 1] <- x[, i + 1] + x[, i] %/% 65536
  x %% 65536
}

times_hex <- function(x, text) {
  factor <- hex_limbs(text, nrow(x))
  product <- x * 0
  for (i in 1:4) product[, i:4] <- product[, i:4] + x[, i] * factor[, 1:(5 - i)]
  carried(product)
}

# x ^ (x >> bits), for 16 < bits < 32.
folded <- function(x, bits) {
  upper <- cbind(x[, 2:4, drop = FALSE], 0)
  shifted <- ((upper + 65536 * cbind(upper[, 2:4, drop = FALSE], 0)) %/% 2^(bits - 16)) %% 65536
  matrix(as.double(bitwXor(x, shifted)), nrow(x))
}

split_mix <- function(key, counters) {
  x <- times_hex(limbs(counters + 1), "9E3779B97F4A7C15")
  x <- carried(x + key[rep(1, nrow(x)), , drop = FALSE])
  x <- times_hex(folded(x, 30), "BF58476D1CE4E5B9")
  folded(times_hex(folded(x, 27), "94D049BB133111EB"), 31)
}

# How often each tree draws each row: the hash of docs/architecture.md, through R's own quantiles.
naive_draws <- function(fit) {
  settings <- fit$settings
  vapply(seq_len(settings$trees) - 1, function(tree) {
    key <- Reduce(split_mix, c(settings$seed, 3, 0, tree), limbs(0))
    chance <- drop(split_mix(key, seq_len(fit$rows) - 1) %*% 65536^(-4:-1))
    if (!settings$replace) return(as.double(chance < settings$sample_size))
    stats::qpois(chance, settings$sample_size, lower.tail = FALSE)
  }, numeric(fit$rows))
}

# What each tree predicts for each row.
tree_values <- function(fit, x) {
  nodes <- as.data.frame(fit)
  leaves <- predict(fit, x, type = "leaf", device = "cpu")
  lapply(seq_len(ncol(leaves)), function(tree) {
    unname(as.matrix(nodes$value)[which(nodes$tree == tree)[leaves[, tree]], , drop = FALSE])
  })
}
