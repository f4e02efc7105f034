# Results must not depend on the user's flags, which R puts after a package's own. These come last.
# In clang, -fno-fast-math warns if fusing is on, and may then turn it on.
# -fno-trapping-math and -fno-math-errno let loops be vectorised, and change no result.
EXACT_FLAGS = -ffp-contract=off -fno-fast-math -ffp-contract=off -fno-trapping-math \
  -fno-math-errno $(PROBED_FLAGS)
COMPILE_C = $(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) $(EXACT_FLAGS)

# Linked with fast maths, a library makes the whole process flush tiny numbers to zero. Only another
# level of optimisation undoes -Ofast.
EXACT_LINK_FLAGS = -O2 -fno-unsafe-math-optimizations $(EXACT_FLAGS)
