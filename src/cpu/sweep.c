#include "sweep.h"

typedef struct {
  const Predictor *predictor;
  const PackedTree *tree;
  const ByteNode *nodes;
  Sieve *next_sieve;
  double *values;
  int32_t leaves;
} Lister;

// NOLINTNEXTLINE(misc-no-recursion): the trees are shallow
static void list_node(Lister *lister, int32_t index) {
  ByteNode node = lister->nodes[index];
  if (node.left == index) {
    const double *values = leaf_values(lister->predictor, lister->tree->root + index);
    for (int64_t k = 0; k < lister->predictor->width; k++) {
      lister->values[k * lister->tree->leaves + lister->leaves] = values[k];
    }
    lister->leaves++;
    return;
  }
  Sieve *sieve = lister->next_sieve++;
  *sieve = (Sieve){(uint32_t)node.input * SWEEP_ROWS, (uint8_t)(128 - node.shift),
                   (int8_t)(node.last_left - 128), (uint8_t)lister->leaves, 0};
  list_node(lister, node.left);
  sieve->to = (uint8_t)lister->leaves;
  list_node(lister, node.left + 1);
}

bool sweeps_create(Job *job, const Predictor *predictor, Sweeps *sweeps) {
  TRY(byte_model_create(job, predictor, &sweeps->bytes));
  if (sweeps->bytes.tree_count == 0) return true;
  RESERVE(job, sweeps->sieves, predictor->value_count / predictor->width);
  RESERVE(job, sweeps->values, predictor->value_count);
  for (int32_t t = 0; t < predictor->tree_count; t++) {
    const PackedTree *tree = &predictor->trees[t];
    if (!is_swept(sweeps, predictor, t)) continue;
    Lister lister = {predictor,
                     tree,
                     sweeps->bytes.nodes + tree->root,
                     sweeps->sieves + tree->first_leaf,
                     sweeps->values + (int64_t)tree->first_leaf * predictor->width,
                     0};
    list_node(&lister, 0);
  }
  return true;
}

void sweeps_free(Job *job, const Sweeps *sweeps) {
  byte_model_free(job, &sweeps->bytes);
  job_free(job, sweeps->sieves);
  job_free(job, sweeps->values);
}
