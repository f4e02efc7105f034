# Results must not depend on the user's flags, which R puts after a package's own. These come last.
# In clang, -fno-fast-math warns if fusing is on, and may then turn it on.
# -fno-trapping-math and -fno-math-errno let loops be vectorised, and change no result.
EXACT_FLAGS = $(if $(filter -Ofast,$(CC) $(CPPFLAGS) $(PKG_CFLAGS) $(CFLAGS) $(LDFLAGS)),-O3) \
  -ffp-contract=off -fno-fast-math -ffp-contract=off -fno-trapping-math -fno-math-errno \
  $(SSE_FLAGS)

$(SHLIB): override ALL_CFLAGS += $(EXACT_FLAGS)
# Linked with fast maths, a library makes the whole process flush tiny numbers to zero.
$(SHLIB): override ALL_LIBS += -fno-unsafe-math-optimizations $(EXACT_FLAGS)
