// Runs native code for R so that everything is freed however the call ends.
#ifndef GBT_R_GUARD_H
#define GBT_R_GUARD_H

#include <fenv.h>

#include "../boost/boost.h"
#include "../boost/schedule.h"
#include "../forest/grow_forest.h"
#include "entries.h"

typedef struct Call Call;

// May call R, but only from this folder: a jump out of R must not cross the core or a back end.
typedef bool (*Body)(Call *call);

struct Call {
  Job job;
  SEXP request;
  Booster booster;
  Forest forest;
  Schedule schedule;
  Call *whole;  // the call that R made: this one, or that of which it is a part
  Call *parts;  // calls within this one, which end with it
  int32_t part_count;
  Body body;
  SEXP result;  // a pairlist, headed by a dummy
  SEXP jump;    // that call_back has deferred
  fenv_t callers_arithmetic;
};

// Returns the body's results as a named list, or the job's message if it failed.
SEXP guarded_call(Body body, SEXP request);

#define DEFINE_ENTRY(name) \
  SEXP entry_##name(SEXP request) { return guarded_call(name, request); }

// Starts a part for each of a list of requests.
bool open_parts(Call *call, SEXP requests);

// Makes the first failure of a part the call's own.
bool check_parts(Call *call);

// Frees all that a call holds. It may be closed again.
void close_call(Call *call);

// Runs R code from within the core. False if it, or an earlier one, ended in an error or an
// interrupt. `body` must not enter the core, whose polls would come back here.
bool call_back(Call *call, SEXP (*body)(void *), void *data);

// Adds to the call's results, which protects it.
SEXP add_result(Call *call, const char *name, SEXP value);

// The same for new integers or doubles, which may be many, and will all be written.
SEXP add_large_result(Call *call, const char *name, SEXP value);

#endif
