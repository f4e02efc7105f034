# A source that gives a data frame's rows in batches of these sizes, each with only its own levels.
batches_of <- function(frame, sizes, change = function(batch, i) batch) {
  ends <- cumsum(sizes)
  function(i) {
    if (i <= length(sizes)) change(droplevels(frame[ends[i] - sizes[i] + seq_len(sizes[i]), ]), i)
  }
}

traffic <- function() native("probe_traffic")
