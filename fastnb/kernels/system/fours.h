/* Running sums over a CSR row, four entries a step. One at a time they crowd out the lookups. */
#ifndef FASTNB_FOURS_H
#define FASTNB_FOURS_H

#include "simd.h"

#if defined(__GNUC__)

/* Every instruction set has vectors of this width. */
typedef long long signs2 FASTNB_VECTOR(16);
typedef struct { vec2 low, high; } Sum;
typedef signs2 Signs;

static inline void add_four(Sum *sum, Signs *signs, const double *x) {
    vec2 low = *(const vec2 *)x, high = *(const vec2 *)(x + 2);
    sum->low += low, sum->high += high;
    *signs |= (signs2)low | (signs2)high;
}

#define clear_sum(sum) (*(sum) = (Sum){{0}, {0}})
#define total_of(sum) (((sum).low[0] + (sum).low[1]) + ((sum).high[0] + (sum).high[1]))
#define has_sign(signs) (((signs)[0] | (signs)[1]) < 0)

#else

typedef double Sum;
typedef int Signs;

static inline void add_four(Sum *sum, Signs *signs, const double *x) {
    *sum += (x[0] + x[1]) + (x[2] + x[3]);
    *signs |= (x[0] < 0) | (x[1] < 0) | (x[2] < 0) | (x[3] < 0);
}

#define clear_sum(sum) (*(sum) = 0)
#define total_of(sum) (sum)
#define has_sign(signs) (signs)

#endif

#endif
