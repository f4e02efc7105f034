# The folders of src/, from the top down. A file may include those of its own folder or a lower one;
# folders of one rank, such as the two back ends, do not see each other.
layer_ranks <- c(r = 1, comm = 2, cpu = 2, cuda = 2, boost = 3, forest = 3, tree = 4, backend = 5,
                 model = 6, data = 7, base = 8, maths = 9)

visible_layers <- function(layer) c(layer, names(layer_ranks)[layer_ranks > layer_ranks[[layer]]])

# Paths from src/, in one order in any locale.
source_files <- function(extensions) {
  pattern <- paste0("[.](", paste(extensions, collapse = "|"), ")$")
  sort(list.files("src", pattern, recursive = TRUE), method = "radix")
}

layer_of <- function(path) ifelse(dirname(path) == ".", "r", dirname(path))
