dnl Run `autoconf` after changing this file, and commit both.
AC_INIT([gbt], [0.2.0])
AC_CONFIG_SRCDIR([src/init.c])

AC_ARG_WITH([cuda],
  [AS_HELP_STRING([--with-cuda@<:@=DIR@:>@], [require CUDA, from the toolkit in DIR (default: use it if found)])],
  [], [with_cuda=auto])
AC_ARG_WITH([cuda-arch],
  [AS_HELP_STRING([--with-cuda-arch=LIST], [GPU architectures, such as 90 or 80,90 (default: this machine's, else the common ones)])],
  [], [with_cuda_arch=auto])

AC_ARG_WITH([mpi],
  [AS_HELP_STRING([--with-mpi@<:@=DIR@:>@], [train across machines, with the MPI whose mpicc is on the path or in DIR/bin])],
  [], [with_mpi=no])

: ${R_HOME=`R RHOME`}
CC=`"${R_HOME}/bin/R" CMD config CC`
CFLAGS=`"${R_HOME}/bin/R" CMD config CFLAGS`
CPPFLAGS=`"${R_HOME}/bin/R" CMD config CPPFLAGS`
LDFLAGS=`"${R_HOME}/bin/R" CMD config LDFLAGS`
R_CXX=`"${R_HOME}/bin/R" CMD config CXX | cut -d' ' -f1`
AC_PROG_CC

dnl GBT_TRY_FLAG(variable, flag) adds the flag if the compiler accepts it.
AC_DEFUN([GBT_TRY_FLAG], [
  AC_MSG_CHECKING([whether $CC accepts $2])
  saved_flags=$CFLAGS
  CFLAGS="-Werror $2"
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([int main(void) { return 0; }])],
    [AC_MSG_RESULT([yes]); $1="[$]$1 $2"], [AC_MSG_RESULT([no])])
  CFLAGS=$saved_flags
])

dnl The x87 keeps more bits than a double has. src/arithmetic.mk holds the other flags for this.
GBT_TRY_FLAG([PROBED_FLAGS], [-msse2 -mfpmath=sse])
dnl -Ofast lets the compiler write to memory that another thread owns.
GBT_TRY_FLAG([PROBED_FLAGS], [-fno-allow-store-data-races])
dnl These let loops be vectorised, and change no result.
GBT_TRY_FLAG([GBT_CFLAGS], [-fopenmp-simd])
GBT_TRY_FLAG([GBT_CFLAGS], [-fvect-cost-model=dynamic])

dnl Prints those of its architectures that both gbt and nvcc support.
buildable() {
  for arch; do
    if test "$arch" -ge 75 && echo "$known" | grep -qx "sm_$arch"; then echo "$arch"; fi
  done
}

dnl Sets cuda_problem if CUDA cannot be used.
find_cuda() {
  AS_CASE([$with_cuda],
    [auto | yes], [cuda_path="${CUDA_HOME:+$CUDA_HOME/bin:}$PATH:/usr/local/cuda/bin"],
    [cuda_path="$with_cuda/bin"])
  AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])
  if test -z "$NVCC"; then
    cuda_problem="nvcc was not found in $cuda_path"
    return
  fi

  release=`"$NVCC" --version 2>&AS_MESSAGE_LOG_FD | sed -n 's/.*release \(@<:@0-9@:>@*\).*/\1/p'`
  if test "${release:-0}" -lt 12; then
    cuda_problem="gbt needs CUDA 12 or later, and $NVCC is of ${release:+CUDA }${release:-no known release}; name another toolkit in --with-cuda=DIR"
    return
  fi

  known=`"$NVCC" --list-gpu-code`
  if test "$with_cuda_arch" = auto; then
    present=`nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null |
      sed -n 's/^\(@<:@0-9@:>@*\)\.\(@<:@0-9@:>@\)$/\1\2/p'`
    archs=`buildable $present`
    test -n "$archs" || archs=`buildable 75 80 90 100 103 110 120`
  else
    archs=`echo "$with_cuda_arch" | tr ',;' '  '`
  fi
  archs=`printf '%s\n' ${archs:-75} | sort -nu`
  CUDA_ARCH=
  for arch in $archs; do
    if ! echo "$known" | grep -qx "sm_$arch"; then
      AC_MSG_ERROR([$NVCC cannot build for architecture '$arch'; write it as in --with-cuda-arch=90])
    fi
    CUDA_ARCH="$CUDA_ARCH -gencode arch=compute_$arch,code=sm_$arch"
  done
  dnl The driver compiles this for cards newer than any listed.
  CUDA_ARCH="$CUDA_ARCH -gencode arch=compute_$arch,code=compute_$arch"

  dnl R's own compiler may be too new for nvcc.
  AC_MSG_CHECKING([for a host compiler that nvcc accepts])
  echo '#include <cub/version.cuh>
#include <vector>
__global__ void kernel() {}
int main() { return 0; }' > conftest.cu
  CUDA_HOST=
  for compiler in $CUDAHOSTCXX $R_CXX g++ /usr/bin/g++ g++-14 g++-13 g++-12 clang++; do
    if "$NVCC" -v -std=c++17 -ccbin "$compiler" conftest.cu -o conftest > conftest.log 2>&1; then
      CUDA_HOST=$compiler
      break
    fi
    cat conftest.log >&AS_MESSAGE_LOG_FD
  done
  AC_MSG_RESULT([${CUDA_HOST:-none}])
  if test -z "$CUDA_HOST"; then
    cuda_problem="$NVCC works with no C++ compiler here; name one in CUDAHOSTCXX"
    return
  fi
  cuda_directories=`sed -n 's/^#\$ LIBRARIES=//p' conftest.log | tr -d '"'`
  cuda_libs="$cuda_directories -lcudart_static -lstdc++ -ldl -lrt -lpthread"
  saved_libs=$LIBS
  LIBS="$LIBS $cuda_libs"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([int cudaGetLastError(void);], [return cudaGetLastError();])],
    [CUDA_LIBS=$cuda_libs], [cuda_problem="$CC cannot link the runtime of $NVCC; see config.log"])
  LIBS=$saved_libs
}

cuda_problem=
AS_IF([test "$with_cuda" = no], [cuda_problem="--without-cuda was given"], [find_cuda])
AS_IF([test -z "$cuda_problem"], [
  GPU_OBJECTS='$(CUDA_OBJECTS)'
  summary="building for the CPU and for CUDA (architectures: `echo $archs`)"
], [test "$with_cuda" = auto || test "$with_cuda" = no], [
  GPU_OBJECTS=cuda/absent.o
  summary="building for the CPU only, as $cuda_problem"
], [AC_MSG_ERROR([--with-cuda was given, but $cuda_problem])])

dnl R's compiler must build every file, so the wrapper is only asked for its flags.
find_mpi() {
  AS_IF([test "$with_mpi" = yes], [mpi_path=$PATH], [mpi_path="$with_mpi/bin"])
  AC_PATH_PROG([MPICC], [mpicc], [], [$mpi_path])
  test -n "$MPICC" || AC_MSG_ERROR([--with-mpi was given, but mpicc was not found in $mpi_path])
  for flag in `"$MPICC" -show | tr -d '"' | cut -d' ' -f2-`; do
    AS_CASE([$flag],
      [-I*], [MPI_CPPFLAGS="$MPI_CPPFLAGS $flag"],
      [-L* | -l* | -Wl,* | -pthread], [MPI_LIBS="$MPI_LIBS $flag"])
  done
  CPPFLAGS="$CPPFLAGS $MPI_CPPFLAGS"
  LIBS="$LIBS $MPI_LIBS"
  AC_LINK_IFELSE([AC_LANG_PROGRAM([#include <mpi.h>], [return MPI_Finalize();])], [],
    [AC_MSG_ERROR([$CC cannot build with the flags of $MPICC; see config.log])])
  COMM_OBJECT=comm/mpi.o
  summary="$summary; with MPI"
}

COMM_OBJECT=comm/absent.o
AS_IF([test "$with_mpi" != no], [find_mpi])

dnl Objects from other flags or architectures must not be linked.
previous_makevars=`cat src/Makevars 2>/dev/null`
AC_SUBST([GBT_CFLAGS])
AC_SUBST([PROBED_FLAGS])
AC_SUBST([GPU_OBJECTS])
AC_SUBST([COMM_OBJECT])
AC_SUBST([MPI_CPPFLAGS])
AC_SUBST([MPI_LIBS])
AC_SUBST([CUDA_ARCH])
AC_SUBST([CUDA_HOST])
AC_SUBST([CUDA_LIBS])
AC_CONFIG_FILES([src/Makevars])
AC_OUTPUT
test "$previous_makevars" = "`cat src/Makevars`" || rm -f src/*.o src/*/*.o
AC_MSG_NOTICE([gbt: $summary])
