# Building an ONNX graph, from the messages of inst/export/onnx.proto.

onnx_types <- c(int32 = 6L, int64 = 7L, string = 8L, double = 11L)

onnx_message <- function(.type, ...) {
  fields <- Filter(length, list(...))
  do.call(RProtoBuf::P(paste0("gbt.onnx.", .type))$new, fields)
}

# A matrix is written row by row.
onnx_tensor <- function(values, name = NULL) {
  cells <- c(if (is.matrix(values)) t(values) else values)
  onnx_message("Tensor", name = name, dims = dim(values) %||% length(values),
               data_type = onnx_types[[if (is.integer(values)) "int64" else "double"]],
               int64_data = if (is.integer(values)) cells,
               double_data = if (is.double(values)) cells)
}

# A value in I() is one integer. Any other is a list of its type, or a tensor if its name says so.
onnx_attribute <- function(value, name) {
  field <- if (inherits(value, "AsIs")) "i" else if (endsWith(name, "_as_tensor")) "t" else
    c(double = "floats", integer = "ints", character = "strings")[[typeof(value)]]
  content <- stats::setNames(list(if (field == "t") onnx_tensor(value) else unclass(value)), field)
  type <- c(i = 2L, t = 4L, floats = 6L, ints = 7L, strings = 8L)[[field]]
  do.call(onnx_message, c(list("Attribute", name = name, type = type), content))
}

onnx_value <- function(name, type, columns) {
  shape <- onnx_message("Shape", dim = list(onnx_message("Dimension", dim_param = "rows"),
                                            onnx_message("Dimension", dim_value = columns)))
  tensor <- onnx_message("TensorType", elem_type = onnx_types[[type]], shape = shape)
  onnx_message("Value", name = name, type = onnx_message("Type", tensor_type = tensor))
}

# `node(operator, ...)` and `constant(values)` add to the graph, and give the name of their
# result, which is none of the `taken` ones. A node's input that is no name is a constant.
new_onnx_graph <- function(taken) {
  graph <- list2env(list(nodes = list(), constants = list()))
  prefix <- "_"
  while (any(startsWith(taken, prefix))) prefix <- paste0(prefix, "_")
  next_name <- function() sprintf("%s%d", prefix, length(graph$nodes) + length(graph$constants))
  graph$constant <- function(values) {
    force(values)
    name <- next_name()
    graph$constants <- c(graph$constants, onnx_tensor(values, name))
    name
  }
  graph$node <- function(operator, ..., with = list(), output = next_name()) {
    inputs <- lapply(list(...), function(one) if (is.character(one)) one else graph$constant(one))
    force(output)
    graph$nodes <- c(graph$nodes, onnx_message(
      "Node", op_type = operator, input = unname(unlist(inputs)), output = output,
      attribute = unname(Map(onnx_attribute, with, names(with))),
      domain = if (operator %in% c("LabelEncoder", "TreeEnsembleRegressor")) "ai.onnx.ml"
    ))
    output
  }
  graph$cast <- function(input, type) {
    graph$node("Cast", input, with = list(to = I(onnx_types[[type]])))
  }
  graph
}
