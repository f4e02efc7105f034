// Hashes of whole rows, for finding those that are equal.
#ifndef GBT_DATA_ROW_HASH_H
#define GBT_DATA_ROW_HASH_H

#include "binning.h"

// Of each row's bins, or with no `binning` of its values. A sparse table, its dense copy and its
// binned rows give the same.
bool hash_rows(Job *job, const Table *table, const Binning *binning, uint64_t key,
               uint64_t *hashes);

#endif
