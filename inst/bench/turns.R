# Fair timing. A job is a function that does its work and gives the time taken.

# A job that evaluates `code` anew each time.
timer <- function(code) {
  code <- substitute(code)
  frame <- parent.frame()
  function() system.time(eval(code, frame))[["elapsed"]]
}

# Each job's times. The jobs take turns, so that a machine's drift falls on all alike.
take_turns <- function(jobs, runs) {
  turns <- rep(names(jobs), runs)
  split(vapply(jobs[turns], function(job) job(), 0), factor(turns, names(jobs)))
}

medians <- function(times) vapply(times, stats::median, 0)

# A library's first run at a new size may take three times as long as its second.
warm_medians <- function(jobs, runs) {
  for (job in jobs) job()
  medians(take_turns(jobs, runs))
}
