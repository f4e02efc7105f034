#include "guard.h"

#include <R_ext/Utils.h>
#include <setjmp.h>

#include "../base/system.h"

static SEXP check_interrupt(void *unused) {
  (void)unused;
  R_CheckUserInterrupt();
  return R_NilValue;
}

static void defer_jump(void *landing, Rboolean is_jumping) {
  if (is_jumping) longjmp(*(jmp_buf *)landing, 1);
}

// R's jump stops here. The core returns in order, and guarded_call lets the jump go on. Until then
// the token that holds it must not be used again, by any part.
bool call_back(Call *call, SEXP (*body)(void *), void *data) {
  jmp_buf landing;
  if (call->whole->job.status != JOB_STOPPED) {
    if (setjmp(landing) == 0) {
      R_UnwindProtect(body, data, defer_jump, &landing, call->whole->jump);
      return true;
    }
  }
  call->job.status = call->whole->job.status = JOB_STOPPED;
  return false;
}

static bool may_continue(void *owner) { return call_back(owner, check_interrupt, NULL); }

static SEXP run_body(void *data) {
  Call *call = data;
  // Another library may have changed the rounding, or have tiny numbers flushed to zero. New
  // threads take this from the main one.
  fegetenv(&call->callers_arithmetic);
  fesetenv(FE_DFL_ENV);
  call->body(call);
  job_check_files(&call->job);
  return R_NilValue;
}

void close_call(Call *call) {
  booster_close(&call->booster);
  forest_close(&call->forest);
  schedule_close(&call->schedule);
  job_free_all(&call->job);
}

static void clean_up(void *data, Rboolean is_jumping) {
  (void)is_jumping;
  Call *call = data;
  while (call->part_count > 0) close_call(&call->parts[--call->part_count]);
  close_call(call);
  fesetenv(&call->callers_arithmetic);
}

bool open_parts(Call *call, SEXP requests) {
  RESERVE(&call->job, call->parts, Rf_length(requests));
  for (; call->part_count < Rf_length(requests); call->part_count++) {
    Call *part = &call->parts[call->part_count];
    *part = (Call){.request = VECTOR_ELT(requests, call->part_count), .whole = call->whole};
    part->job = (Job){.threads = 1, .may_continue = may_continue, .owner = part};
  }
  return true;
}

bool check_parts(Call *call) {
  for (int32_t i = 0; i < call->part_count && job_ok(&call->job); i++) {
    Job *job = &call->parts[i].job;
    if (job_check_files(job)) continue;
    job_fail(&call->job, "%s", job->message);
    call->job.status = job->status;
  }
  return job_ok(&call->job);
}

SEXP add_result(Call *call, const char *name, SEXP value) {
  SEXP last = call->result;
  while (CDR(last) != R_NilValue) last = CDR(last);
  SETCDR(last, Rf_cons(value, R_NilValue));
  SET_TAG(CDR(last), Rf_install(name));
  return value;
}

SEXP guarded_call(Body body, SEXP request) {
  Call call = {.request = request, .whole = &call, .body = body};
  call.job = (Job){.threads = 1, .may_continue = may_continue, .owner = &call};
  call.result = PROTECT(Rf_cons(R_NilValue, R_NilValue));
  call.jump = PROTECT(R_MakeUnwindCont());
  R_UnwindProtect(run_body, &call, clean_up, &call, PROTECT(R_MakeUnwindCont()));
  if (call.job.status == JOB_STOPPED) R_ContinueUnwind(call.jump);
  SEXP result =
      job_ok(&call.job) ? Rf_PairToVectorList(CDR(call.result)) : Rf_mkString(call.job.message);
  UNPROTECT(3);
  return result;
}

SEXP add_large_result(Call *call, const char *name, SEXP value) {
  bool is_double = TYPEOF(value) == REALSXP;
  system_prefer_huge_pages(is_double ? (void *)REAL(value) : (void *)INTEGER(value),
                           (size_t)Rf_xlength(value) * (is_double ? sizeof(double) : sizeof(int)));
  return add_result(call, name, value);
}
