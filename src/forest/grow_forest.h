// Grows a forest's trees, a batch at a time.
#ifndef GBT_FOREST_GROW_FOREST_H
#define GBT_FOREST_GROW_FOREST_H

#include "forest.h"

// Must be followed by forest_close, even if it fails. That frees the device, and leaves the rest.
bool forest_open(Forest *forest, const Dataset *set);
void forest_close(Forest *forest);

// Grows as many trees as the back end takes at once.
bool forest_grow(Forest *forest);

// Every rank has all the rows, and has grown its own trees. This gives it the others, and ends the
// job's part in its cluster.
bool forest_join(Forest *forest);

#endif
