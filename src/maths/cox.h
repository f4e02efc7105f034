// Cox's partial likelihood, with Breslow's ties. A place is a row's position in the order of
// stratum and time. Running sums start afresh in each stratum.
#ifndef GBT_MATHS_COX_H
#define GBT_MATHS_COX_H

#include "loss.h"
#include "running_sums.h"

typedef struct {
  int32_t row;
  int32_t first_tied;  // places
  int32_t last_tied;
  int32_t is_event;
  double weight;
} TimedRow;

// Where rows enter late, they are also ranked by stratum and entry, from the last back.
typedef struct {
  int32_t rank;
  int32_t last_waiting;  // the last rank that has not entered by this row's time, or NONE
  int32_t last_missed;   // the last place whose time is no later than this row's entry, or NONE
} LateEntry;

typedef struct {
  int64_t count;
  const TimedRow *rows;      // [place]
  double *scores;            // [place] less the highest, once the risks have been found
  RunningSums at_risk;       // from the last place back
  const LateEntry *entries;  // [place], or null
  RunningSums waiting;       // [rank]
  // Over the events: of 1 / the risk at their time, and of its square. At other times, scratch.
  RunningSums hazards[2];
} RiskSets;

// The highest score is then the last running value of these.
MATHS RunningSums highest_scores(const RiskSets *sets) {
  RunningSums highest = {sets->hazards[0].values, sets->count, true, NULL, 0, 0};
  return highest;
}

MATHS void gather_scores(const RiskSets *sets, const double *scores, int64_t first, int64_t end) {
  for (int64_t i = first; i < end; i++)
    highest_scores(sets).values[i] = sets->scores[i] = scores[sets->rows[i].row];
}

MATHS double relative_risk(const RiskSets *sets, int64_t place) {
  return sets->rows[place].weight * exact_exp(larger(sets->scores[place], -300));
}

MATHS void find_risks(const RiskSets *sets, int64_t first, int64_t end) {
  double top = running_sum(highest_scores(sets), sets->count - 1);
  SIMD_LOOP
  for (int64_t i = first; i < end; i++) {
    sets->scores[i] -= top;
    sets->at_risk.values[sets->count - 1 - i] = relative_risk(sets, i);
  }
  for (int64_t i = first; i < end && sets->entries; i++)
    sets->waiting.values[sets->entries[i].rank] = sets->at_risk.values[sets->count - 1 - i];
}

// Rounding must not take what is left to 0.
MATHS double sum_after(double whole, RunningSums sums, int32_t last) {
  return last == NONE ? whole : larger(whole - running_sum(sums, last), whole * 0x1p-50);
}

// Writes, for each place from `first`, the risk of the rows that last until its time.
MATHS void read_risks(const RiskSets *sets, int64_t first, int64_t end, double *at_risk) {
  for (int64_t i = first; i < end; i++)
    at_risk[i - first] = running_sum(sets->at_risk, sets->count - 1 - sets->rows[i].first_tied);
  for (int64_t i = first; i < end && sets->entries; i++)
    at_risk[i - first] =
        sum_after(at_risk[i - first], sets->waiting, sets->entries[i].last_waiting);
}

MATHS double event_weight(const TimedRow *row) { return row->is_event * row->weight; }

MATHS void find_hazards(const RiskSets *sets, int64_t first, int64_t end) {
  double at_risk[LANES];
  read_risks(sets, first, end, at_risk);
  SIMD_LOOP
  for (int64_t i = first; i < end; i++) {
    double hazard = event_weight(&sets->rows[i]) / at_risk[i - first];
    sets->hazards[0].values[i] = hazard;
    sets->hazards[1].values[i] = hazard / at_risk[i - first];
  }
}

MATHS void write_cox_gradients(const RiskSets *sets, int64_t first, int64_t end,
                               const MutableView *planes) {
  double risks[LANES], *g = mutable_column(planes, 0, 0), *h = mutable_column(planes, 0, 1);
  SIMD_LOOP
  for (int64_t i = first; i < end; i++) risks[i - first] = relative_risk(sets, i);
  for (int64_t i = first; i < end; i++) {
    const TimedRow own = sets->rows[i];
    int32_t missed = sets->entries ? sets->entries[i].last_missed : NONE;
    double hazard =
        sum_after(running_sum(sets->hazards[0], own.last_tied), sets->hazards[0], missed);
    double square =
        sum_after(running_sum(sets->hazards[1], own.last_tied), sets->hazards[1], missed);
    double risk = risks[i - first], expected = risk * hazard;
    g[own.row] = expected - event_weight(&own);
    h[own.row] = larger(expected - risk * risk * square, own.weight * MIN_HESSIAN);
  }
}

// Into the first of the hazards.
MATHS void write_cox_losses(const RiskSets *sets, int64_t first, int64_t end) {
  double at_risk[LANES];
  read_risks(sets, first, end, at_risk);
  SIMD_LOOP
  for (int64_t i = first; i < end; i++) {
    sets->hazards[0].values[i] =
        event_weight(&sets->rows[i]) * (floored_log(at_risk[i - first]) - sets->scores[i]);
  }
}

#endif
