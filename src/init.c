#include <R_ext/Rdynload.h>
#include <R_ext/Visibility.h>

#include "r/entries.h"

// The cast goes through the one function type that compilers accept for any other.
#define REGISTER(name) {#name, (DL_FUNC)(void (*)(void))entry_##name, 1},

attribute_visible void R_init_gbt(DllInfo *library) {
  static const R_CallMethodDef routines[] = { ENTRIES(REGISTER){NULL, NULL, 0} };
  R_registerRoutines(library, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
}
