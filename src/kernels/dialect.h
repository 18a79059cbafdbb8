/* What kernels need beyond portable.h, in CUDA's words and in OpenCL's. */
#ifndef JP_KERNELS_DIALECT_H
#define JP_KERNELS_DIALECT_H

#include "portable.h"

/* KERNEL(threads, resident): `resident` groups are meant to fit a multiprocessor, which caps the
 * registers. SHARED declares local memory, and LOCAL qualifies a pointer to it. */
#ifdef __CUDACC__
#define USE_PTX 1
#if __CUDA_ARCH__ == 750
#define RESIDENT_THREADS 1024
#elif __CUDA_ARCH__ == 700 || __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define RESIDENT_THREADS 2048
#else
#define RESIDENT_THREADS 1536
#endif
#define KERNEL(threads, resident)                                                                  \
    extern "C" __global__ void __launch_bounds__(                                                  \
        threads,                                                                                   \
        (threads) * (resident) < RESIDENT_THREADS ? (resident) : RESIDENT_THREADS / (threads))
#define SHARED __shared__
#define LOCAL
#define thread_index() threadIdx.x
#define group_index() blockIdx.x
#define group_count() gridDim.x
#define group_barrier() __syncthreads()
#define atomic_or atomicOr
#define atomic_min atomicMin
#define atomic_max atomicMax
#define atomic_add atomicAdd
#define popcount __popc
#define clz __clz
#else
#define KERNEL(threads, resident) __kernel __attribute__((reqd_work_group_size(threads, 1, 1))) void
#define SHARED __local
#define LOCAL __local
#define thread_index() ((u32)get_local_id(0))
#define group_index() ((u32)get_group_id(0))
#define group_count() ((u32)get_num_groups(0))
#define group_barrier() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#endif

#define ALIGNED(bytes) __attribute__((aligned(bytes)))

/* The array of `type` that starts `offset` bytes into `memory`. */
#define AT(type, memory, offset) ((GLOBAL type *)((memory) + (offset)))

/* Each intrinsic has a PTX form and a portable twin. The host also sets USE_PTX for OpenCL on
 * NVIDIA's GPUs. */

/* From Hopper on, a kernel may start while the one before it is ending, which hides the delay of a
 * launch. So every thread makes this call before it touches anything that a kernel may write or
 * read. It also lets the next kernel start. */
FUNCTION void await_earlier_kernel(void) {
#if defined(__CUDACC__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;\n\tgriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/* Keeps the compiler from moving reads of local memory out of a loop, into more registers than
 * there are. */
FUNCTION void read_again(void) {
#ifdef USE_PTX
    asm volatile("" ::: "memory");
#endif
}

/* The top 32 bits of high:low << (shift mod 32). */
FUNCTION u32 funnel_left(u32 high, u32 low, u32 shift) {
#ifdef USE_PTX
    u32 result;
    asm("shf.l.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(shift));
    return result;
#else
    return (u32)(((u64)high << 32 | low) << (shift & 31) >> 32);
#endif
}

/* The bottom 32 bits of high:low >> (shift mod 32). */
FUNCTION u32 funnel_right(u32 high, u32 low, u32 shift) {
#ifdef USE_PTX
    u32 result;
    asm("shf.r.wrap.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(shift));
    return result;
#else
    return (u32)(((u64)high << 32 | low) >> (shift & 31));
#endif
}

/* Each hex digit of `selector` picks a byte: 0 to 3 from `low`, 4 to 7 from `high`. */
FUNCTION u32 pick_bytes(u32 low, u32 high, u32 selector) {
    u32 result = 0;
#ifdef USE_PTX
    asm("prmt.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(low), "r"(high), "r"(selector));
#else
    u64 bytes = (u64)high << 32 | low;
    UNROLL for (u32 i = 0; i < 4; i++) {
        result |= (u32)(bytes >> (selector >> 4 * i & 7) * 8 & 255) << 8 * i;
    }
#endif
    return result;
}

/* Four values clamped to 0..255, with `a` in the lowest byte. A V100 lacks the instruction. */
FUNCTION u32 pack_clamped(i32 a, i32 b, i32 c, i32 d) {
#if defined(USE_PTX) && __CUDA_ARCH__ != 700
    u32 upper, result;
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(upper) : "r"(d), "r"(c));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;" : "=r"(result) : "r"(b), "r"(a), "r"(upper));
    return result;
#else
    return clamp_byte(a) | clamp_byte(b) << 8 | clamp_byte(c) << 16 | clamp_byte(d) << 24;
#endif
}

/* The dot product of four unsigned bytes and four signed ones. */
FUNCTION i32 dot_bytes_signed(u32 bytes, u32 signed_bytes) {
    i32 result = 0;
#ifdef USE_PTX
    asm("dp4a.u32.s32 %0, %1, %2, 0;" : "=r"(result) : "r"(bytes), "r"(signed_bytes));
#else
    UNROLL for (u32 i = 0; i < 32; i += 8) {
        result += (i32)(bytes >> i & 255) * ((i32)(signed_bytes << (24 - i)) >> 24);
    }
#endif
    return result;
}

/* Adds to `sum` the products of two unsigned 16-bit weights and the two lowest bytes of `bytes`, or
 * the two highest. */
FUNCTION u32 weigh_byte_pair_unsigned(u32 weights, u32 bytes, bool highest, u32 sum) {
#ifdef USE_PTX
    if (highest) {
        asm("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    } else {
        asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    }
    return sum;
#else
    if (highest) bytes >>= 16;
    return sum + (weights & 0xffff) * (bytes & 255) + (weights >> 16) * (bytes >> 8 & 255);
#endif
}

/* `sum` plus the dot product of four bytes and the four 16-bit halves of `front` and `back`. */
FUNCTION u32 dot_bytes_halves(u32 bytes, u32 front, u32 back, u32 sum) {
    return weigh_byte_pair_unsigned(back, bytes, true,
                                    weigh_byte_pair_unsigned(front, bytes, false, sum));
}

/* As weigh_byte_pair_unsigned, with signed weights. */
FUNCTION i32 weigh_byte_pair(u32 weights, u32 bytes, bool highest, i32 sum) {
#ifdef USE_PTX
    if (highest) {
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    } else {
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    }
    return sum;
#else
    if (highest) bytes >>= 16;
    return sum + (i16)weights * (i32)(bytes & 255) + ((i32)weights >> 16) * (i32)(bytes >> 8 & 255);
#endif
}

/* Moves three words up by one, and loads the last. The compiler would load it into a spare register
 * and copy it at once, which waits for memory. */
FUNCTION void shift_in_if(bool wanted, u32 *first, u32 *second, u32 *third,
                          GLOBAL const u32 *from) {
    *first = wanted ? *second : *first, *second = wanted ? *third : *second;
#ifdef USE_PTX
    asm volatile("{.reg .pred p; setp.ne.u32 p, %2, 0; @p ld.global.u32 %0, [%1];}"
                 : "+r"(*third)
                 : "l"(from), "r"((u32)wanted));
#else
    if (wanted) *third = *from;
#endif
}

/* A hint that this memory is about to be read. */
FUNCTION void prefetch_to_cache(GLOBAL const u8 *at) {
#ifdef USE_PTX
    asm volatile("prefetch.global.L2 [%0];" : : "l"(at));
#endif
}

FUNCTION u32 lowest_bit_index(u32 mask) {
    return popcount((mask - 1) & ~mask);
}

/* The lowest `count` bits, for any count: negative gives none, and 32 or more gives all. */
FUNCTION u32 low_bits(i32 count) {
    return count <= 0 ? 0 : count >= 32 ? ~0u : (1u << count) - 1;
}

#endif
