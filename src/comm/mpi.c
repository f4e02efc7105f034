// The ranks of MPI_COMM_WORLD. They share their status before each exchange, and a rank that has
// failed or ended takes part in that alone. So none is left waiting, and the next fit finds no
// stale message.
#include <mpi.h>
#include <stdio.h>

#include "../maths/portable.h"
#include "comm.h"

enum { MOST_AT_ONCE = 1 << 28, REASON_BYTES = 960 };

// The kinds of exchange after the reductions. There is a broadcast for each root.
enum { MESSAGES = MOST_OF_INT64 + 1, BROADCASTS };

// What a rank is about to do, unless it is an exchange, which is never negative.
enum { WITHDRAWS = -1, ENDS = -2 };

// Each is the least over the ranks.
typedef struct {
  int64_t intent;
  int64_t negated_intent;
  int64_t first_stopped;  // that withdraws or ends; else the number of ranks
} RankStatus;

static MPI_Comm ranks;
static Comm world;
static bool is_running, is_started_here, has_failed;

// `reason` is sent by the first rank that has stopped, and received by the others.
static RankStatus exchange_status(int64_t intent, char *reason) {
  RankStatus status = {intent, -intent, intent < 0 ? world.rank : world.size};
  MPI_Allreduce(MPI_IN_PLACE, &status, sizeof status / sizeof(int64_t), MPI_INT64_T, MPI_MIN,
                ranks);
  if (status.first_stopped < world.size) {
    MPI_Bcast(reason, REASON_BYTES, MPI_CHAR, (int)status.first_stopped, ranks);
  }
  return status;
}

static bool agree_to(Job *job, int64_t kind, int64_t count) {
  char reason[REASON_BYTES] = "";
  RankStatus status = exchange_status(count * (BROADCASTS + world.size) + kind, reason);
  has_failed = status.intent != -status.negated_intent;
  if (!has_failed) return true;
  if (status.first_stopped == world.size) {
    return job_fail(job, "The ranks are out of step. Each must make the same calls, in one order.");
  }
  return job_fail(job, "Rank %d stopped: %s", (int)status.first_stopped, reason);
}

static bool reduce(Job *job, Reduction reduction, void *values, int64_t count) {
  TRY(agree_to(job, reduction, count));
  // Signed sums may not wrap around.
  MPI_Datatype type = reduction == SUM_OF_INT32   ? MPI_UINT32_T
                      : reduction == SUM_OF_INT64 ? MPI_UINT64_T
                                                  : MPI_INT64_T;
  for (int64_t done = 0; done < count; done += MOST_AT_ONCE) {
    MPI_Allreduce(MPI_IN_PLACE, (char *)values + done * (reduction == SUM_OF_INT32 ? 4 : 8),
                  (int)min_i64(count - done, MOST_AT_ONCE), type,
                  reduction == MOST_OF_INT64 ? MPI_MAX : MPI_SUM, ranks);
  }
  return true;
}

static bool agree_to_messages(Job *job, int64_t tag) { return agree_to(job, MESSAGES, tag); }

_Static_assert(sizeof(MPI_Request) <= sizeof(uint64_t), "A Message must hold its request.");

static MPI_Request *request_of(Message *message) {
  return (MPI_Request *)(void *)&message->request;
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): is_complete() ends these requests
static void start_sending(Message *message) {
  MPI_Isend(message->words, message->count, MPI_UINT64_T, message->rank, 0, ranks,
            request_of(message));
}

static void start_receiving(Message *message) {
  MPI_Irecv(message->words, message->count, MPI_UINT64_T, message->rank, 0, ranks,
            request_of(message));
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

static bool is_complete(Message *message) {
  int is_done = 0;
  MPI_Test(request_of(message), &is_done, MPI_STATUS_IGNORE);
  return is_done;
}

// No message has this tag, so the probe finds none, and makes progress instead.
static void advance(void) {
  int is_found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, 1, ranks, &is_found, MPI_STATUS_IGNORE);
}

static bool broadcast(Job *job, int32_t root, void *bytes, int64_t count) {
  TRY(agree_to(job, BROADCASTS + root, count));
  for (int64_t done = 0; done < count; done += MOST_AT_ONCE) {
    MPI_Bcast((char *)bytes + done, (int)min_i64(count - done, MOST_AT_ONCE), MPI_BYTE, root,
              ranks);
  }
  return true;
}

// MPI calls this first when it is stopped, whoever stops it.
// NOLINTNEXTLINE(bugprone-easily-swappable-parameters): MPI sets them
static int leave(MPI_Comm self, int key, void *value, void *state) {
  (void)self, (void)key, (void)value, (void)state;
  for (bool all_end = false; !all_end;) {
    char reason[REASON_BYTES] = "its script has ended.";
    all_end = -exchange_status(ENDS, reason).negated_intent == ENDS;
  }
  is_running = false;
  return MPI_Comm_free(&ranks);
}

bool comm_is_built(void) { return true; }

bool comm_start(Job *job) {
  int is_started = 0, is_stopped = 0, threading = 0, key = 0;
  MPI_Finalized(&is_stopped);
  if (is_running || is_stopped) return comm_world(job) != NULL;
  MPI_Initialized(&is_started);
  if (!is_started) MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
  is_started_here = !is_started;
  MPI_Comm_dup(MPI_COMM_WORLD, &ranks);
  // The handler that Rmpi sets would let a failed exchange pass for a result.
  MPI_Comm_set_errhandler(ranks, MPI_ERRORS_ARE_FATAL);
  world = (Comm){.reduce = reduce,
                 .broadcast = broadcast,
                 .agree_to_messages = agree_to_messages,
                 .start_sending = start_sending,
                 .start_receiving = start_receiving,
                 .is_complete = is_complete,
                 .advance = advance};
  MPI_Comm_rank(ranks, &world.rank);
  MPI_Comm_size(ranks, &world.size);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, leave, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  is_running = true;
  return true;
}

const Comm *comm_world(Job *job) {
  if (is_running) return &world;
  job_fail(job, "MPI has been stopped in this process, and cannot start again.");
  return NULL;
}

void comm_begin(void) { has_failed = false; }

void comm_withdraw(const char *reason) {
  if (has_failed || !is_running) return;
  char text[REASON_BYTES] = "";
  snprintf(text, sizeof text, "%s", reason);
  exchange_status(WITHDRAWS, text);
  has_failed = true;
}

void comm_stop(void) {
  if (is_running && is_started_here) MPI_Finalize();
}
