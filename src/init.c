#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#include "core/team.h"
#include "r/entries.h"

// The cast goes through the one function type that compilers accept for any other.
#define REGISTER(name) {#name, (DL_FUNC)(void (*)(void))entry_##name, 1},

static void unload(DllInfo *library) {
  (void)library;
  team_disband();
}

attribute_visible void R_init_gbt(DllInfo *library) {
  static const R_CallMethodDef routines[] = { ENTRIES(REGISTER){NULL, NULL, 0} };
  // Without dynamic symbols, R finds the hook only if it is registered.
  static const R_CMethodDef hooks[] = {{"R_unload_gbt", (DL_FUNC)(void (*)(void))unload, 1, NULL},
                                       {NULL, NULL, 0, NULL}};
  R_registerRoutines(library, hooks, routines, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
}
