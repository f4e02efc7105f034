# The work of tools/generate. It reads the package's R code, and compiles nothing.
source("tools/layers.R")

package <- new.env()
for (file in sort(Sys.glob("R/*.R"), method = "radix")) sys.source(file, package)

# An unchanged file keeps its time, so that make rebuilds nothing.
update_file <- function(path, lines) {
  if (!file.exists(path) || !identical(readLines(path), lines)) writeLines(lines, path)
}

continued <- function(lines) paste0(lines, c(rep(" \\", length(lines) - 1), ""))

camel_case <- function(name) gsub("(^|_)(.)", "\\U\\2", name, perl = TRUE)

settings_header <- function() {
  native <- unlist(package$setting_column("native"))
  choices <- package$setting_column("check")[names(native)[native == "choice"]]
  types <- c(number = "double", count = "int32_t", flag = "bool", seed = "uint64_t")[native]
  types[native == "choice"] <- paste0(camel_case(names(choices)), "Choice")
  enumerators <- Map(function(name, values) toString(toupper(paste0(name, "_", values))),
                     names(choices), choices)
  arguments <- names(native)
  arguments[native == "choice"] <- paste0(names(choices), ", ", vapply(choices, function(values) {
    toString(dQuote(values, FALSE))
  }, ""))
  c("// Made by tools/generate from R/fit-setting-table.R. Do not edit it.",
    "// clang-format off", "#ifndef GBT_BASE_SETTINGS_H", "#define GBT_BASE_SETTINGS_H", "",
    "#include <stdbool.h>", "#include <stdint.h>", "",
    sprintf("typedef enum { %s } %s;", enumerators, types[native == "choice"]), "",
    "// One that is unset is NaN, 0 or false. A count of Inf is INT32_MAX.",
    "typedef struct {", sprintf("  %s %s;", types, names(native)), "} Settings;", "",
    continued(c("#define SETTINGS(NUMBER, COUNT, FLAG, SEED, CHOICE)",
                sprintf("  %s(%s)", toupper(native), arguments))),
    "", "#endif")
}

# Each object has a rule of its own, as only then can plain make put flags after the user's.
make_rules <- function() {
  sources <- source_files(c("c", "cu"))
  headers <- source_files(c("h", "cuh"))
  objects <- sub("[.]cu?$", ".o", sources)
  is_cuda <- endsWith(sources, ".cu")
  variable <- function(name, words) {
    continued(strwrap(paste(name, "=", paste(words, collapse = " ")), 98, exdent = 2))
  }
  header_lists <- lapply(rev(names(layer_ranks)), function(layer) {
    rank <- layer_ranks[[layer]]
    below <- sprintf("$(%s_HEADERS)", toupper(names(layer_ranks)[layer_ranks == rank + 1]))
    variable(paste0(toupper(layer), "_HEADERS"), c(headers[layer_of(headers) == layer], below))
  })
  c("# Made by tools/generate from the files in src/. Do not edit it.", "",
    variable("COMMON_OBJECTS", objects[!layer_of(sources) %in% c("cuda", "comm")]),
    variable("CUDA_OBJECTS", objects[is_cuda]), "", unlist(header_lists), "", "all: $(SHLIB)", "",
    rbind(sprintf("%s: %s $(%s_HEADERS)", objects, sources, toupper(layer_of(sources))),
          sprintf("\t$(%s) -c %s -o $@", ifelse(is_cuda, "NVCC", "COMPILE_C"), sources)))
}

update_file("src/base/settings.h", settings_header())
update_file("src/sources.mk", make_rules())

# Any warning of roxygen2's means that a page has lost something.
withCallingHandlers(suppressMessages(roxygen2::roxygenise(load_code = function(path) package)),
                    warning = function(warning) stop(conditionMessage(warning), call. = FALSE))

# Every setting is an argument, so this also fails for one with no `@param`.
faults <- format(tools::checkDocFiles(dir = "."))
writeLines(faults)
quit(status = as.integer(length(faults) > 0))
