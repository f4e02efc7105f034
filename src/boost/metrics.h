// The list of metrics, and their values on a set of rows.
#ifndef GBT_BOOST_METRICS_H
#define GBT_BOOST_METRICS_H

#include "booster.h"

// A line is METRIC(name, whether higher is better). Each metric also has its cases in metrics.c,
// and an entry in R/fit-metric.R.
#define METRICS(METRIC)     \
  METRIC(loss, false)       \
  METRIC(rmse, false)       \
  METRIC(mae, false)        \
  METRIC(log_loss, false)   \
  METRIC(error, false)      \
  METRIC(auc, true)         \
  METRIC(pr_auc, true)      \
  METRIC(ndcg, true)        \
  METRIC(concordance, true) \
  METRIC(brier, false)      \
  METRIC(gini, true)        \
  METRIC(crps, false)       \
  METRIC(custom, false)

#define METRIC_ENUMERATOR(name, is_higher_better) METRIC_##name,
typedef enum { METRICS(METRIC_ENUMERATOR) } Metric;

// Both are indexed by Metric. A null follows the last name.
extern const char *const metric_names[];
extern const bool higher_is_better[];

typedef struct {
  Booster *booster;
  int32_t set;
  int32_t index;        // among the fit's metrics, by which the user's own is found
  int32_t event;        // the class whose precision is scored, from 0; or NONE
  const double *total;  // of its measure, if that has been taken; else null
} Evaluation;

// Whether the metric is a sum over rows that a device can take, and if so, which.
bool metric_measure(const Objective *objective, Metric metric, Measure *measure);

// Of the booster's present scores. The value is NaN if the set has nothing to compare.
bool evaluate_metric(const Evaluation *evaluation, Metric metric, double *value);

#endif
