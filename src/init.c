#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>
#include <string.h>

#include "base/thread_pool.h"
#include "r/entries.h"

// The cast goes through the one function type that compilers accept for any other.
#define ROUTINE(function) ((DL_FUNC)(void (*)(void))(function))

// One routine serves all the entries, as R CMD check wants a constant in each .Call().
static SEXP enter(SEXP entry, SEXP request) {
  const char *wanted = CHAR(Rf_asChar(entry));
#define TRY_ENTRY(name) \
  if (strcmp(wanted, #name) == 0) return entry_##name(request);
  ENTRIES(TRY_ENTRY)
  return Rf_mkString("There is no such native entry.");
}

static void unload(DllInfo *library) {
  (void)library;
  pool_stop();
}

attribute_visible void R_init_gbt(DllInfo *library) {
  static const R_CallMethodDef routines[] = {{"enter", ROUTINE(enter), 2}, {NULL, NULL, 0}};
  // Without dynamic symbols, R finds the hook only if it is registered.
  static const R_CMethodDef hooks[] = {{"R_unload_gbt", ROUTINE(unload), 1, NULL},
                                       {NULL, NULL, 0, NULL}};
  R_registerRoutines(library, hooks, routines, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
}
