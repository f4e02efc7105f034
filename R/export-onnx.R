# A model as an ONNX graph. ONNX's trees give only floats, so here they give the number of each
# row's leaf, which is then looked up in doubles.

# `values` has the graph's name for each input and step so far.
onnx_operations <- function(graph, values) {
  node <- graph$node
  plain <- c(`+` = "Add", `-` = "Sub", `*` = "Mul", `/` = "Div", abs = "Abs", sqrt = "Sqrt",
             exp = "Exp", log = "Log", exact_log = "Log")
  tests <- c("Less", "LessOrEqual", "Greater", "GreaterOrEqual", "Equal", "Equal")
  compare <- function(test, is_negated) {
    force(test)
    force(is_negated)
    function(a, b) {
      result <- node(test, a, b)
      node("Where", node("Or", node("IsNaN", a), node("IsNaN", b)), NaN,
           graph$cast(if (is_negated) node("Not", result) else result, "double"))
    }
  }
  larger <- function(a, b) node("Where", node("Less", a, b), b, a)
  smaller <- function(a, b) node("Where", node("Greater", a, b), b, a)
  c(lapply(plain, function(operator) function(...) node(operator, ...)),
    stats::setNames(Map(compare, tests, comparisons == "!="), comparisons),
    list(log2 = function(x) node("Div", node("Log", x), log(2)),
         log10 = function(x) node("Div", node("Log", x), log(10)),
         log1p = function(x) node("Log", node("Add", x, 1)), pmin = smaller, pmax = larger,
         exact_exp = function(x) node("Exp", smaller(larger(x, -708), 709)),
         number = graph$constant, name = function(name) values[[name]]))
}

onnx_count <- function(graph, tests) graph$node("ReduceSum", graph$cast(tests, "double"), 1L)

# What the trees split: a number, or the cell of a label.
onnx_feature <- function(variable, graph, operations) {
  value <- written(variable$expression, operations)
  keys <- variable$keys
  if (is.null(keys)) return(value)
  if (is.numeric(keys)) {
    matches <- graph$cast(graph$node("Equal", value, keys), "double")
    return(graph$node("MatMul", matches, cbind(seq_along(keys) + 0)))
  }
  table <- list(keys_strings = c(keys, if (length(keys) == 0) ""), default_int64 = I(0L),
                values_int64s = c(seq_along(keys), if (length(keys) == 0) 0L))
  graph$cast(graph$node("LabelEncoder", value, with = table), "double")
}

# What a line reads of a variable; NaN if it is missing.
onnx_level <- function(variable, feature, graph) {
  if (is.null(variable$levels)) return(feature)
  cell <- if (!is.null(variable$keys)) feature else
    onnx_count(graph, graph$node("GreaterOrEqual", feature, c(-Inf, variable$cuts)))
  graph$node("Gather", c(NaN, variable$levels), graph$cast(cell, "int64"))
}

# A split of labels becomes a chain of tests for the cells on one side, which share that child.
onnx_tree_attributes <- function(nodes) {
  is_leaf <- is.na(nodes$variable)
  listed <- which(lengths(nodes$cells) > 0)
  cells <- nodes$cells[listed]
  counts <- replace(rep(1L, length(is_leaf)), listed, lengths(cells))
  first <- cumsum(counts) - counts
  node <- rep(seq_along(counts), counts)
  before <- first[nodes$roots][nodes$tree[node]]
  child <- function(is_true) first[nodes$left + (nodes$lists_left != is_true)][node] - before
  ids <- seq_along(node) - 1L - before
  is_chain <- node %in% listed
  known <- function(values) replace(values, is_leaf[node], if (is.integer(values)) 0L else 0)
  leaves <- which(is_leaf)
  list(
    nodes_treeids = nodes$tree[node] - 1L, nodes_nodeids = ids,
    nodes_featureids = known(nodes$variable[node] - 1L),
    nodes_modes = ifelse(is_leaf[node], "LEAF", ifelse(is_chain, "BRANCH_EQ", "BRANCH_LT")),
    nodes_values_as_tensor = known(replace(nodes$threshold[node], is_chain, unlist(cells))),
    nodes_truenodeids = known(child(TRUE)),
    nodes_falsenodeids = known(ifelse(sequence(counts) < counts[node], ids + 1L, child(FALSE))),
    nodes_missing_value_tracks_true = known(as.integer(nodes$missing_left[node] & !is_chain)),
    n_targets = I(length(nodes$roots)), target_treeids = nodes$tree[leaves] - 1L,
    target_nodeids = ids[first[leaves] + 1], target_ids = nodes$tree[leaves] - 1L,
    target_weights_as_tensor = as.double(sequence(tabulate(nodes$tree[leaves])) - 1)
  )
}

# Rows by trees by the outputs of a leaf. The k-th terms of all the leaves are added at once.
onnx_leaf_values <- function(plan, graph, features) {
  node <- graph$node
  nodes <- plan$nodes
  join <- function(columns) node("Concat", columns, with = list(axis = I(1L)))
  counts <- tabulate(nodes$tree[is.na(nodes$variable)])
  own <- node("TreeEnsembleRegressor", join(features), with = onnx_tree_attributes(nodes))
  leaves <- node("Add", graph$cast(own, "int64"), cumsum(counts) - counts)
  of_leaves <- function(table) node("Gather", table, leaves)
  values <- of_leaves(nodes$values)
  if (is.null(plan$terms)) return(values)
  levels <- join(unlist(Map(onnx_level, plan$variables, features, list(graph))))
  for (k in seq_len(max(lengths(nodes$terms)))) {
    term <- vapply(nodes$terms, `[`, 0L, k)
    has_term <- !is.na(term)
    term[!has_term] <- 1L
    level <- node("GatherElements", levels, of_leaves(plan$terms$variable[term] - 1L),
                  with = list(axis = I(1L)))
    level <- node("Where", node("IsNaN", level), of_leaves(plan$terms$fill[term]), level)
    offsets <- node("Unsqueeze", node("Sub", level, of_leaves(plan$terms$centre[term])), 2L)
    slopes <- of_leaves(nodes$slopes[term, , drop = FALSE] * has_term)
    values <- node("Add", values, node("Mul", slopes, offsets))
  }
  values
}

# Rows by outputs.
onnx_tree_sums <- function(plan, graph, features) {
  values <- onnx_leaf_values(plan, graph, features)
  sum_over <- function(axis) graph$node("ReduceSum", values, axis, with = list(keepdims = I(0L)))
  if (ncol(plan$nodes$values) == length(plan$starts)) return(sum_over(1L))
  graph$node("MatMul", sum_over(2L), outer(plan$nodes$output, seq_along(plan$starts), `==`) + 0)
}

onnx_model <- function(plan) {
  need_package("RProtoBuf", "Writing ONNX")
  RProtoBuf::readProtoFiles2("onnx.proto", protoPath = system.file("export", package = "gbt"))
  inputs <- plan$inputs
  graph <- new_onnx_graph(inputs$name)
  values <- list2env(as.list(numbered(inputs$name, "input")))
  operations <- onnx_operations(graph, values)
  sums <- onnx_tree_sums(plan, graph, vapply(plan$variables, onnx_feature, "", graph, operations))
  for (k in seq_along(plan$starts)) {
    own <- graph$node("Gather", sums, k - 1L, with = list(axis = I(1L)))
    values[[sprintf("score%d", k)]] <- graph$node("Add", written(plan$starts[[k]], operations), own)
  }
  for (layer in plan$layers) list2env(lapply(layer, written, operations), values)
  output <- utils::tail(make.unique(c(inputs$name, "prediction"), "_"), 1)
  graph$node("Concat", vapply(plan$outputs, written, "", operations), with = list(axis = I(1L)),
             output = output)
  types <- ifelse(inputs$kind == "text", "string", "double")
  model <- onnx_message(
    "Model", ir_version = 8L, producer_name = "gbt",
    opset_import = list(onnx_message("OperatorSet", domain = "", version = 17L),
                        onnx_message("OperatorSet", domain = "ai.onnx.ml", version = 3L)),
    metadata_props = list(onnx_message("Entry", key = "outputs",
                                       value = paste(jsonlite::toJSON(names(plan$outputs))))),
    graph = onnx_message("Graph", name = "gbt", node = graph$nodes, initializer = graph$constants,
                         input = unname(Map(onnx_value, inputs$name, types, 1L)),
                         output = list(onnx_value(output, "double", length(plan$outputs))))
  )
  RProtoBuf::serialize(model, NULL)
}
