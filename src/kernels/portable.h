/* The words that let one header compile as host C, as CUDA and as OpenCL C 1.2. */
#ifndef JP_KERNELS_PORTABLE_H
#define JP_KERNELS_PORTABLE_H

#if defined(__OPENCL_VERSION__)
typedef ulong u64;
typedef long i64;
#define GLOBAL __global
#define SHARED_JOB __local const /* for pointers to what SHARE_THIS_JOB fills */
#define FUNCTION static inline __attribute__((always_inline))
#define TABLE __constant
#elif defined(__CUDACC__)
typedef unsigned long long u64;
typedef long long i64;
#define GLOBAL
#define SHARED_JOB const
#define FUNCTION static __device__ __forceinline__
#define TABLE static __device__ const
#else
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
typedef uint64_t u64;
typedef int64_t i64;
#define GLOBAL
#define SHARED_JOB const
#define FUNCTION static inline
#define TABLE static const
#define UNROLL _Pragma("GCC unroll 8")
#define NO_UNROLL
#endif

#if defined(__OPENCL_VERSION__) || defined(__CUDACC__)
#define UNROLL _Pragma("unroll")
#define NO_UNROLL _Pragma("unroll 1")
#endif

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef short i16;
typedef int i32;

FUNCTION u32 lesser(u32 a, u32 b) {
    return a < b ? a : b;
}

FUNCTION u32 greater(u32 a, u32 b) {
    return a > b ? a : b;
}

FUNCTION u32 divide_up(u32 value, u32 divisor) {
    return (value + divisor - 1) / divisor;
}

FUNCTION u32 clamp_byte(i32 value) {
    return value < 0 ? 0 : value > 255 ? 255 : (u32)value;
}

#endif
