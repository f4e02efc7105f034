// Scores each round on the training and validation sets, and decides when to stop early.
#ifndef GBT_CORE_MONITOR_H
#define GBT_CORE_MONITOR_H

#include "boost.h"

// Those before the AUC are sums over rows. From there to concordance, higher is better.
typedef enum {
  METRIC_loss,
  METRIC_rmse,
  METRIC_mae,
  METRIC_log_loss,
  METRIC_error,
  METRIC_auc,
  METRIC_pr_auc,
  METRIC_ndcg,
  METRIC_concordance,
  METRIC_custom,
  METRIC_KINDS
} Metric;

// Zero it, and set the first fields.
typedef struct {
  Booster *booster;
  Metric *metrics;  // the first is watched
  int32_t metric_count;
  int32_t event;       // the class whose precision is scored, from 0; or NONE
  int32_t stop_after;  // rounds without a better validation score; 0 never stops

  double *history;  // [round of this fit][set][metric]
  int64_t recorded;
  int32_t best_round;  // from 1; 0 before the first
  double best_value;
  int32_t patience_from;  // a round
} Monitor;

bool find_metric(Job *job, const char *name, Metric *metric);

// Goes on from an earlier fit. Its best round stands if its `last_value` is what is watched now.
// Its patience starts afresh if it had run out.
bool monitor_resume(Monitor *monitor, int32_t best_round, double best_value, double last_value);

bool monitor_record(Monitor *monitor);
bool monitor_says_stop(const Monitor *monitor);

#endif
