#include "schedule.h"

#include "../base/system.h"
#include "../base/thread_pool.h"
#include "resident.h"

// A worker keeps to one fit for this long, so that its rows stay in the cache.
#define TURN_SECONDS 0.004

static bool is_runnable(const Fit *fit) { return fit_round(fit) < fit->target; }

static void choose_from(Schedule *schedule, Candidate *candidate) {
  int32_t target = candidate_target(candidate);
  for (int32_t i = 0; i < candidate->fit_count; i++) {
    Fit *fit = &candidate->fits[i];
    fit->target = schedule->chosen_count < schedule->width ? target : 0;
    if (is_runnable(fit)) schedule->chosen[schedule->chosen_count++] = fit;
  }
}

// The earliest of the fits that wait stay open, as they will be the first to go on.
static bool make_room(const Schedule *schedule) {
  int32_t room = schedule->most_open - schedule->chosen_count;
  for (int32_t index = schedule->first; index < schedule->end; index++) {
    const Candidate *candidate = &schedule->candidates[index];
    for (int32_t i = 0; i < candidate->fit_count && !candidate->has_ended; i++) {
      Fit *fit = &candidate->fits[i];
      if (fit->state == FIT_CLOSED || is_runnable(fit)) continue;
      if (fit_round(fit) >= candidate->last_round) {
        fit_close(fit);
      } else if (room-- <= 0) {
        TRY(fit_pause(fit));
      }
    }
  }
  return true;
}

bool schedule_choose(Schedule *schedule) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): they are pointers
  RESERVE(schedule->job, schedule->chosen, schedule->width);
  schedule->chosen_count = 0;
  for (int32_t index = schedule->first; index < schedule->candidate_count; index++) {
    if (index == schedule->end && schedule->chosen_count == schedule->width) break;
    schedule->end += index == schedule->end;
    if (!schedule->candidates[index].has_ended) {
      choose_from(schedule, &schedule->candidates[index]);
    } else if (index == schedule->first) {
      schedule->first++;
    }
  }
  return make_room(schedule);
}

// Gives the fit a turn, and says whether it will want another.
static bool take_turn(Fit *fit) {
  double end = system_seconds() + TURN_SECONDS;
  while (fit_train_round(fit) && is_runnable(fit)) {
    if (system_seconds() >= end) return true;
  }
  return false;
}

// Workers go round the fits, so that all reach their targets at about the same time. A fit that is
// done stays claimed. A worker that finds no free one is no longer needed.
static void work(void *context, int64_t worker, int32_t thread) {
  (void)thread;
  Schedule *schedule = context;
  int32_t count = schedule->chosen_count;
  for (int32_t at = (int32_t)worker, missed = 0; missed < count; at = (at + 1) % count) {
    if (atomic_exchange(&schedule->is_claimed[at], true)) {
      missed++;
      continue;
    }
    missed = 0;
    if (take_turn(schedule->chosen[at])) schedule->is_claimed[at] = false;
    if (system_seconds() >= schedule->deadline) return;
  }
}

static bool run_in_turns(Schedule *schedule) {
  RESERVE(schedule->job, schedule->is_claimed, schedule->width);
  for (int32_t i = 0; i < schedule->chosen_count; i++) schedule->is_claimed[i] = false;
  schedule->deadline = system_seconds() + schedule->seconds;
  pool_run(schedule->job->threads, 0, min_i64(schedule->workers, schedule->chosen_count), work,
           schedule);
  return true;
}

static void prepare_resident(void *context, int64_t task, int32_t thread) {
  (void)thread;
  Fit *fit = ((const Schedule *)context)->chosen[task];
  if (!fit_booster(fit)->resident && fit_open(fit)) resident_prepare(fit_booster(fit));
}

static void collect_resident(void *context, int64_t task, int32_t thread) {
  (void)thread;
  const Schedule *schedule = context;
  resident_collect(&schedule->chosen[task]->monitor, &schedule->runs[task]);
}

static bool run_resident(Schedule *schedule) {
  Job *job = schedule->job;
  const ResidentBackend *backend = schedule->resident;
  int32_t count = schedule->chosen_count, threads = schedule->workers > 1 ? job->threads : 1;
  RESERVE(job, schedule->runs, schedule->width);
  if (!schedule->resident_device)
    TRY(backend->open_device(job, schedule->device, &schedule->resident_device));
  pool_run(threads, 0, count, prepare_resident, schedule);
  for (int32_t i = 0; i < count; i++) {
    Fit *fit = schedule->chosen[i];
    TRY(job_ok(fit_job(fit)) && resident_start(&fit->monitor, schedule->resident_device));
    schedule->runs[i] =
        (ResidentRun){fit_booster(fit)->resident, fit_round(fit), fit->target, NULL};
  }
  TRY(backend->run(job, schedule->resident_device, schedule->runs, count));
  pool_run(threads, 0, count, collect_resident, schedule);
  return true;
}

bool schedule_run(Schedule *schedule) {
  if (schedule->resident) return run_resident(schedule);
  // Ranks must take the same steps, so no clock may decide them.
  return schedule->job->comm ? fit_train_round(schedule->chosen[0]) : run_in_turns(schedule);
}

void schedule_close(Schedule *schedule) {
  if (schedule->resident_device) schedule->resident->close_device(schedule->resident_device);
  schedule->resident_device = NULL;
}
