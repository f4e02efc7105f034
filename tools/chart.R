# Draws the README's chart from the last column of the training times in docs/benchmarks.md.

page <- readLines("docs/benchmarks.md")

read_ratios <- function(heading) {
  below <- page[-seq_len(grep(heading, page))]
  table <- below[grep("^[|]", below)[1]:length(below)]
  cells <- strsplit(table[3:(match("", table) - 1)], " *[|] *")
  structure(as.numeric(vapply(cells, tail, "", 1)), names = vapply(cells, `[`, "", 2))
}

draw_ratios <- function(ratios, title, widest) {
  ratios <- sort(ratios)
  places <- barplot(ratios, horiz = TRUE, las = 1, xlim = c(0, widest), axes = FALSE,
                    col = "#2f6f9f", border = NA)
  title(title, adj = 0, cex.main = 1)
  text(ratios, places, sprintf("%.1f", ratios), pos = 4)
}

png("man/figures/speed.png", width = 1400, height = 560, res = 160)
par(mfrow = c(1, 2), mar = c(0.5, 8, 1.5, 0.5), oma = c(0, 0, 2, 0))
panels <- list("One H100" = read_ratios("^### One H100"),
               "Two CPU threads" = read_ratios("^### Two threads"))
for (title in names(panels)) draw_ratios(panels[[title]], title, 1.2 * max(unlist(panels)))
mtext("Training: times faster than the fastest peer", outer = TRUE, line = 0.5)
invisible(dev.off())
