// Makes it an error, in every build, for a `switch` on an enum to leave a member out. So what
// differs by loss, metric, link or element type is a `switch` with no `default`, and the compiler
// names each place that a new member has to be added to.
#ifndef GBT_MATHS_EXHAUSTIVE_H
#define GBT_MATHS_EXHAUSTIVE_H

#pragma GCC diagnostic error "-Wswitch"

#endif
